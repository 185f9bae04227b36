import { once } from 'node:events';
import { parseArgs } from 'node:util';
import type { INestApplication } from '@nestjs/common';
import { firstValueFrom, timeout } from 'rxjs';
import { WorkflowRunner } from '../../../../libs/nest/src/public.js';
import { say, storyLogger } from './console-story.js';
import { DemoNetwork } from './demo-network.js';
import { RecoveryWatch } from './host/recovery-watch.js';
import { leaveTaskBehind } from './leftover-task.js';
import { readNetworkData } from './network-data.js';
import { FAULT_REPORT, reportFault } from './report-fault.js';
import type { Verdict } from './vocabulary.js';

const NOTIFICATION_WAIT_MS = 10_000;

async function main(network: DemoNetwork, serve: boolean): Promise<void> {
  // Slower when serving, so that there is time to watch a run in the inspector.
  for (const city of data.cities) {
    const { agent, url } = await network.startCity(city, { measuringMs: serve ? 2_000 : 300 });
    say('demo', `${agent} serves ${city.city} at ${url}`);
  }
  const realCenter = process.env.ORCH_URL || process.env.A2AT_ORCHESTRATION_URL;
  const standIn = realCenter ? undefined : await network.startCenter();
  say(
    'demo',
    standIn
      ? `A stand-in orchestration center is at ${standIn.center.url}`
      : 'Using the orchestration center of ORCH_URL',
  );
  for (const city of network.cities.slice(0, 1)) {
    say('demo', `An earlier host left task ${await leaveTaskBehind(city, network.ca.cert)} waiting on ${city.agent}`);
  }

  const host = await network.startHost({ orchestration: standIn?.orchestration });
  host.app.get(WorkflowRunner).observe(({ workflow }) => say('host', `Running "${workflow.name}"`));
  say('customer', `POST ${host.url}/a2a/json/message/stream "${FAULT_REPORT}"`);
  const onProgress = (text: string) => say('customer', `… ${text}`);
  const answer = await reportFault(FAULT_REPORT, { hostUrl: host.url, caCertsPath: network.ca.certPath, onProgress });
  for (const { method, path } of standIn?.center.requests ?? []) say('center', `served ${method} ${path}`);
  if (!answer.success) throw new Error(answer.error);
  await tellVerdict(answer.outputs[0] as unknown as Verdict, host.app);

  if (!serve) return;
  const body = `{"message":{"messageId":"'$(date +%s)'","role":"ROLE_USER","parts":[{"text":"${FAULT_REPORT}"}]}}`;
  const headers = `-H 'Content-Type: application/json' -H 'A2A-Version: 1.0'`;
  console.log(
    `\nReport a fault:\n  curl -sSN --cacert ${network.ca.certPath} ${headers} ${host.url}/a2a/json/message/stream -d '${body}'`,
  );
  console.log(
    `Watch the runs (a browser will ask about the throwaway certificate):\n  ${host.url}/a2at/inspector\nCtrl-C stops the demo.`,
  );
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
}

async function tellVerdict({ verdict, findings, faultyCities }: Verdict, host: INestApplication): Promise<void> {
  if (faultyCities.length > 0)
    await firstValueFrom(host.get(RecoveryWatch).recoveries.pipe(timeout(NOTIFICATION_WAIT_MS)));
  console.log();
  for (const { city, port, evidence } of findings) console.log(`${city}, ${port}: ${evidence.join(', ')}`);
  console.log(`Verdict: ${verdict}`);
}

const { values } = parseArgs({ options: { serve: { type: 'boolean', default: false } } });
const data = readNetworkData();
const network = await DemoNetwork.create(data, storyLogger);
try {
  await main(network, values.serve);
} catch (error) {
  console.error(`The demo failed: ${(error as Error).message}`);
  process.exitCode = 1;
} finally {
  await network.close();
}
