import type { AgentCard } from '@a2a-js/sdk';
import {
  OrchestrationAccountAuth,
  OrchestrationClient,
  RegistryClient,
  type CenterAddress,
} from '../../../../libs/centers/src/index.js';
import type { Settings } from '../../../../libs/config/src/index.js';
import { ClientTls, TlsPolicy } from '../../../../libs/net/src/index.js';
import { checkConnection } from './connection-checks.js';
import { Examination, ok, type Report } from './report.js';

export async function checkOrchestration(
  report: Report,
  settings: Settings['orchestration'] & CenterAddress,
): Promise<void> {
  const examination = new Examination(report, `orchestration center ${settings.url}`, 'orchestration');
  if (!(await checkAddress(examination, settings))) return;
  const { url, username, password, searchTimeoutSeconds } = settings;
  let account: OrchestrationAccountAuth | undefined;
  let client: OrchestrationClient | undefined;
  const logIn = (username: string, password: string) =>
    examination.check('login', async (signal) => {
      account = new OrchestrationAccountAuth({ ...settings, username, password });
      await account.headers(`${url.replace(/\/+$/, '')}/api/v1/orchestrate/search`, { signal });
      return ok(`logged in as ${username}`);
    });
  const search = async (signal: AbortSignal) => {
    client = new OrchestrationClient({ ...settings, authProvider: account });
    await client.search('connection check', { topN: 1, signal });
    return ok('a search for workflows is answered');
  };
  try {
    if (username && password && !(await logIn(username, password))) return;
    await examination.check('api', search, searchTimeoutSeconds * 1000);
  } finally {
    await Promise.all([client?.close(), account?.close()]);
  }
}

/** Resolves with the registry's cards. */
export async function checkRegistry(
  report: Report,
  settings: Settings['registry'] & CenterAddress,
): Promise<AgentCard[]> {
  const examination = new Examination(report, `registry center ${settings.url}`, 'registry');
  let cards: AgentCard[] = [];
  if (!(await checkAddress(examination, settings))) return cards;
  await examination.check('api', async (signal) => {
    const client = new RegistryClient(settings);
    cards = await client.list({ signal }).finally(() => client.close());
    return ok(`cards listed: ${cards.length}`);
  });
  return cards;
}

async function checkAddress(examination: Examination, address: CenterAddress): Promise<boolean> {
  let tls: ClientTls | undefined;
  await examination.check('config', () => {
    tls = new ClientTls(TlsPolicy.ofCenter(address), examination.report.logger, examination.kind, address.proxy);
    return ok('the TLS settings can be used');
  });
  return !!tls && checkConnection(examination, new URL(address.url), tls);
}
