import type { AgentCard } from '@a2a-js/sdk';
import type { Settings } from '../../../../libs/config/src/index.js';
import { ClientTls, TlsPolicy } from '../../../../libs/net/src/index.js';
import { A2atError } from '../../../../libs/protocol/src/index.js';
import { cardsAt, cardUrlsOf, clientOptionsOf, isUrl, withClient } from '../agent-access.js';
import type { Session } from '../session.js';
import { settingsOf } from '../settings.js';
import { checkAgent, type AgentAccess } from './agent-checks.js';
import { checkOrchestration, checkRegistry } from './center-checks.js';
import { checkConnection } from './connection-checks.js';
import { Examination, ok, Report, type Outcome } from './report.js';

interface DoctorFlags {
  readonly timeout: number;
  readonly send?: string;
}

const NO_CARDS: Outcome = {
  status: 'fail',
  code: 'doctor.nothing_configured',
  message: 'agents.cards holds no card',
  fix: 'put each card directly in a folder of agents.cards, as a .json or .yaml file.',
};

export async function doctor(session: Session, flags: DoctorFlags): Promise<boolean> {
  const report = new Report(session, Math.ceil(flags.timeout * 1000));
  const settings = checkSettings(report);
  if (settings) {
    const { orchestration, registry, proxy } = settings;
    const { logger } = report;
    if (orchestration.url)
      await checkOrchestration(report, { ...orchestration, url: orchestration.url, proxy, logger });
    const registered = registry.url
      ? await checkRegistry(report, { ...registry, url: registry.url, proxy, logger })
      : [];
    await checkAgents(report, settings, registered, flags);
  }
  session.print(report.failures === 0 ? '\nNo check failed.' : `\nFailed checks: ${report.failures}`);
  return report.failures === 0;
}

const locationsOf = ({ agents }: Settings) => [...agents.cards, ...cardUrlsOf(agents)];

function checkSettings(report: Report): Settings | undefined {
  try {
    const settings = settingsOf(report.session);
    if (locationsOf(settings).length > 0 || settings.orchestration.url || settings.registry.url) return settings;
    const fix = "run this in the app's folder and environment, or give --config <file>.";
    report.add('settings', 'config', {
      status: 'fail',
      code: 'doctor.nothing_configured',
      message: 'no agent or center is configured',
      fix,
    });
  } catch (error) {
    if (!A2atError.is(error) || !error.details.problems) throw error;
    for (const { key, source, fix } of error.details.problems as unknown as Record<string, string>[]) {
      report.add('settings', 'config', { status: 'fail', code: error.code, message: `${key} (from ${source})`, fix });
    }
  }
  return undefined;
}

/** The configured agents or, where there are none, the registry's. */
async function checkAgents(
  report: Report,
  settings: Settings,
  registered: AgentCard[],
  flags: DoctorFlags,
): Promise<void> {
  const locations = locationsOf(settings);
  if (locations.length + registered.length === 0) return;
  const options = { ...clientOptionsOf(report.session, settings, { timeout: flags.timeout }), logger: report.logger };
  let tls: ClientTls | undefined;
  const isUsable = await new Examination(report, 'agents', 'agents').check('config', () => {
    tls = new ClientTls(TlsPolicy.of(options), report.logger, 'agents', settings.proxy);
    // Making the client reads every file.
    return withClient(options, () => Promise.resolve(ok('the card, credentials and TLS files can be used')));
  });
  if (!isUsable || !tls) return;

  const access = { options, tls, send: flags.send };
  const cards: AgentCard[] = [];
  // Files first, as in the app: a URL must not take the name, and with it the credentials, of another agent.
  for (const location of [...new Set(locations)].sort((a, b) => Number(isUrl(a)) - Number(isUrl(b)))) {
    const found = isUrl(location)
      ? await checkCardUrl(report, location, cards, access)
      : await cardsAt(location, options, report.session.signal);
    cards.push(...found);
  }
  if (cards.length === 0 && !locations.some(isUrl)) {
    cards.push(...registered);
    if (!settings.registry.url) report.add('agents', 'card', NO_CARDS);
  }
  for (const card of cards) await checkAgent(report, card, access);
}

async function checkCardUrl(
  report: Report,
  location: string,
  known: readonly AgentCard[],
  access: AgentAccess,
): Promise<AgentCard[]> {
  const url = new URL(location);
  const examination = new Examination(report, `card ${url.origin}${url.pathname}`, 'agents');
  let cards: AgentCard[] = [];
  if (!(await checkConnection(examination, url, access.tls))) return cards;
  await examination.check('card', async (signal) => {
    const fetched = await cardsAt(location, access.options, signal);
    const taken = fetched.find(({ name }) => known.some((card) => card.name === name));
    if (taken) throw new A2atError('card.invalid', `Another card has the name ${JSON.stringify(taken.name)} too`);
    cards = fetched;
    return ok(cards.map(({ name }) => name).join(', '));
  });
  return cards;
}
