import { setTimeout } from 'node:timers/promises';
import { A2aAgent, MessageContent, type AgentHandler, type ScenarioTask } from '../../../../libs/nest/src/public.js';

export const AGENT_NAME = 'Incident Reporter';
export const SUBSCRIBE_INCIDENT = 'Notification-T/network-layer/subscribe-incident/v1';

const INCIDENTS = [
  { id: 'INC-1', fault: 'ETH-LOS', severity: 'critical', port: 'NE12-3-EG24-7' },
  { id: 'INC-2', fault: 'FAN-FAIL', severity: 'low', port: 'NE12-9-FAN-1' },
  { id: 'INC-3', fault: 'ETH-LOS', severity: 'critical', port: 'NE40-2-XG8-5' },
];

// `accepts` checks each prompt, and negotiates for a missing condition, before `handle` is called.
@A2aAgent({
  card: {
    name: AGENT_NAME,
    description: 'Streams the network incidents that meet a condition',
    version: '1.0.0',
    provider: { organization: 'Example Operator', url: 'https://operator.example' },
  },
  accepts: { templateUri: SUBSCRIBE_INCIDENT, required: ['subscribe_condition'] },
})
export class IncidentAgent implements AgentHandler {
  async *handle({ slots, signal }: ScenarioTask<{ subscribe_condition: string }>) {
    for (const incident of INCIDENTS) {
      await setTimeout(100, undefined, { signal });
      if (!slots.subscribe_condition.toLowerCase().includes(incident.severity)) continue;
      yield MessageContent.of({
        parts: [{ text: `${incident.id} ${incident.fault} at ${incident.port}` }, { data: incident }],
      });
    }
  }
}
