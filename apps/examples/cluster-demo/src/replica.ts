// The SPN demo's host as it is. The observer only lets the demo see when to strike.
import { WorkflowRunner } from '../../../../libs/nest/src/public.js';
import { serveAsReplica, tellParent } from '../../../rigs/local-servers/src/replica-side.js';
import { HostModule } from '../../spn-demo/src/host/host.module.js';
import type { HostNews, HostSettings } from './news.js';

const tell = tellParent<HostNews>;

await serveAsReplica<HostSettings>(
  ({ lines, options }) => HostModule.of(lines, options),
  (app) =>
    app.get(WorkflowRunner).observe(({ executionId }) => {
      tell({ kind: 'executing', executionId });
      return ({ type, data }) => {
        if (type === 'agent_status_update' && data.text?.startsWith('Measuring'))
          tell({ kind: 'measuring', agent: data.agent, remoteTaskId: data.remoteTaskId });
        if (type === 'agent_response') tell({ kind: 'answered', agent: data.agent, remoteTaskId: data.remoteTaskId });
      };
    }),
);
