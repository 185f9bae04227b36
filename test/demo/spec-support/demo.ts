import { DemoNetwork } from '../../../apps/examples/spn-demo/src/demo-network.js';
import { readNetworkData } from '../../../apps/examples/spn-demo/src/network-data.js';
import { FAULT_REPORT, reportFault } from '../../../apps/examples/spn-demo/src/report-fault.js';
import { closing } from '../../spec-support/closing.js';

/** The demo's servers in this process, closed after the test. */
export async function startDemo({ data = readNetworkData(), host: options = {}, cities = [], workflowPath } = {}) {
  const network = await closing(DemoNetwork.create(data, false));
  for (const [index, city] of data.cities.entries())
    await network.startCity(city, { measuringMs: 0, ...cities[index] });
  const { center, orchestration } = await network.startCenter(workflowPath);
  const host = await network.startHost({ ignoreEnv: true, orchestration, ...options });
  const report = (text = FAULT_REPORT) => reportFault(text, { hostUrl: host.url, caCertsPath: network.ca.certPath });
  return { network, center, host, report };
}
