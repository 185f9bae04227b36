import { A2atContent } from '../../../libs/content/src/public.js';
import { ScriptedLlm } from '../../../libs/testing/src/scripted-llm.js';
import { closing } from '../../spec-support/closing.js';
import { recordingLogger } from '../../spec-support/logger.js';

export const LANGUAGES = ['en-US', 'zh-CN'] as const;
export const ID = '3dbc13b5-bd57-4c2b-b503-24e381b6c8d3';
export const CONTEXT = { id: ID, round: 1, maxRounds: 5 };

export const SPN = 'Task-T/network-layer/spn-diagnosis/v1';
export const COMPLAINT = 'Task-T/network-layer/private-line-complaint/v1';
export const INCIDENT = 'Notification-T/network-layer/subscribe-incident/v1';
export const RECOVERY = 'Notification-T/network-layer/service-recovery/v1';
export const AUTHORIZATION = 'Authorization-T/authorization-policy-management/v1';
export const ABORT = 'Negotiation-T/common/abort/v1';
export const SPN_SLOTS = { line_name: 'Riverside-100M', access_port: 'NE12-3-EG24-7', fault_symptom: 'Down' };

export const todayUri = (type, phase) => `Negotiation-T/${type}-negotiation/${phase}/v1`;
export const guideUri = (type, phase) => `Negotiation-T/v1/${type}-negotiation/${phase}`;

export const headingsOf = (text) => text.match(/^## .*$/gm);

/** `generateNegotiation…PromptFromData` for a performative. */
export function generate(content, performative, data, uri) {
  const name = performative[0] + performative.slice(1).toLowerCase();
  return content[`generateNegotiation${name}PromptFromData`](data, uri);
}

/** A scripted model with these answers, and an A2atContent that calls it. */
export async function scripted(answers = [], { llm: more = {}, ...options } = {}) {
  const llm = await closing(ScriptedLlm.start(...answers));
  const logger = recordingLogger();
  const content = new A2atContent({ logger, ...options, llm: { ...llm.options, ...more } });
  return { llm, content, logger, steps: () => llm.requests.map(({ step }) => step) };
}
