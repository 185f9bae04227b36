import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { CanActivate } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Command } from 'commander';
import { WorkflowRunner } from '../../../../libs/nest/src/public.js';
import { runWithServers, until, type Keep } from '../../../rigs/local-servers/src/index.js';
import { say } from '../../spn-demo/src/console-story.js';
import { ChangeModule } from './change.module.js';
import { RadioNetwork } from './radio-network.js';
import { storyOf } from './story.js';

const command = new Command('npm run demo:change --')
  .description('From an alarm, lowers the power on 300 cells, and rolls back when the KPIs drop.')
  .argument('[url]', 'a PostgreSQL URL; by default A2AT_STORE_URL, or else memory')
  .option('--serve', 'stay up, with the run waiting for approval in the inspector')
  .parse();
const { serve } = command.opts<{ serve?: boolean }>();
const url = command.args[0] ?? (process.env.A2AT_STORE_URL || undefined);

/** The demo listens on loopback alone, so whoever reaches it is the engineer. A real app checks a login here. */
const engineer: CanActivate = {
  canActivate(context) {
    context.switchToHttp().getRequest<{ user?: object }>().user = { id: 'engineer' };
    return true;
  },
};

async function main(keep: Keep): Promise<void> {
  const network = keep(new RadioNetwork());
  await network.start();
  const inspector = serve ? { enabled: true, actionsEnabled: true, allCallers: true, guards: [engineer] } : {};
  const options = { agents: { cards: network.urls }, store: { url }, inspector };
  const app = keep(await NestFactory.create(ChangeModule.of(options), { logger: ['error'], abortOnError: false }));
  const workflows = app.get(WorkflowRunner);
  workflows.observe(() => (event) => {
    const line = storyOf(event);
    if (line) say('host', line);
  });
  await app.listen(0, '127.0.0.1');
  say('demo', `Two vendors run ${network.cells.length} cells. Runs are kept in ${url ? 'PostgreSQL' : 'memory'}`);

  await until('the host to subscribe', () => network.subscriptions > 0);
  const alarm = { id: `alarm-${randomUUID().slice(0, 8)}`, area: 'North' };
  say('assurance', `${alarm.id}: ${alarm.area} wastes energy at night (sent twice)`);
  network.raise(alarm);
  network.raise(alarm);
  const run = await until('the run to start', () => workflows.find(alarm.id));
  await until('the run to ask for approval', async () => (await run.status()).waiting.length > 0);

  if (serve) {
    console.log(`\nThe run waits for approval:\n  ${await app.getUrl()}/a2at/inspector\nCtrl-C stops the demo.`);
    await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    return;
  }
  say('engineer', 'Approved');
  await workflows.resume(alarm.id, 'approval', { approved: true });
  const { error, undo } = await run.result;
  const lowered = network.cells.filter((cell) => cell.lowered === 1).length;
  console.log(`\nRuns started: ${network.plans}. It ended with: ${error}`);
  console.log(`Lowered once: ${lowered} cells, at most ${network.mostAtOnce.get('all')} at a time`);
  console.log(`Undone: ${undo?.done.length}, not undone: ${undo?.failed.length}`);
  console.log(`At full power again: ${network.atFullPower} of ${network.cells.length} cells`);
  if (network.atFullPower < network.cells.length) throw new Error('The rollback left cells behind');
}

await runWithServers(main);
