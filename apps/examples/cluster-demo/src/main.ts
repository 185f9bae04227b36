import {
  findPrograms,
  freePort,
  LocalNginx,
  LocalPostgres,
  runWithServers,
  type Keep,
} from '../../../rigs/local-servers/src/index.js';
import { say } from '../../spn-demo/src/console-story.js';
import { DemoNetwork } from '../../spn-demo/src/demo-network.js';
import { readNetworkData } from '../../spn-demo/src/network-data.js';
import { FAULT_REPORT, reportFault } from '../../spn-demo/src/report-fault.js';
import type { Verdict } from '../../spn-demo/src/vocabulary.js';
import { balancerConfig } from './balancer.js';
import { HostReplicas } from './host-replicas.js';

/** The default is 10; this keeps the wait short. */
const LEASE_SECONDS = 3;
const MEASURING_MS = 6000;

async function main(keep: Keep): Promise<void> {
  const programs = findPrograms(['initdb', 'nginx']);
  const postgres = keep(new LocalPostgres(programs.initdb));
  await postgres.start();
  say('demo', `PostgreSQL is at ${new URL(postgres.url).host}`);

  const data = readNetworkData();
  const network = keep(await DemoNetwork.create(data, false));
  for (const city of data.cities) {
    const { agent, url } = await network.startCity(city, { measuringMs: MEASURING_MS });
    say('demo', `${agent} serves ${city.city} at ${url}`);
  }
  const { orchestration } = await network.startCenter();

  const port = await freePort();
  const hostUrl = `https://127.0.0.1:${port}`;
  // `store` and `server` are all that differs from the host of `npm run demo`.
  const options = network.hostOptions({
    orchestration,
    store: { url: postgres.url, leaseSeconds: LEASE_SECONDS },
    server: { publicUrl: hostUrl },
  });
  const replicas = new HostReplicas({ lines: data.lines, options }, data.cities.length, keep);
  const replicaUrls = await Promise.all(['replica1', 'replica2'].map((name) => replicas.start(name)));
  await keep(new LocalNginx(programs.nginx)).start(
    balancerConfig({ port, replicaUrls, ...(await network.ca.issue()) }),
  );
  say('demo', `nginx is in front of both, at ${hostUrl}`);

  say('customer', `POST ${hostUrl}/a2a/json/message/stream "${FAULT_REPORT}"`);
  const onProgress = (text: string) => say('customer', `… ${text}`);
  const answer = await reportFault(FAULT_REPORT, { hostUrl, caCertsPath: network.ca.certPath, onProgress });
  if (!answer.success) throw new Error(`The customer got no diagnosis: ${answer.error}`);
  if (replicas.killedAt === undefined) throw new Error('The run ended before a replica could be killed');

  const { verdict, findings } = answer.outputs[0] as unknown as Verdict;
  console.log();
  for (const { city, port, evidence } of findings) console.log(`${city}, ${port}: ${evidence.join(', ')}`);
  console.log(`Verdict: ${verdict}`);
}

await runWithServers(main);
