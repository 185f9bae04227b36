import type { AgentCard } from '@a2a-js/sdk';
import { httpUrlOf } from '../../../net/src/index.js';
import {
  A2atError,
  isRecord,
  MessageContent,
  SKILL_ID_KEY,
  snapshot,
  type JsonObject,
  type SendTaskOptions,
} from '../../../protocol/src/index.js';
import type { RequestExtras } from '../agent-link.js';

/** Where an agent posts a task's updates. */
export interface PushTarget {
  /** An http or https URL, without a user name or password. */
  readonly url: string;
  /** The agent sends it with each update, in `X-A2A-Notification-Token`. */
  readonly token?: string;
}

/** The options of `sendTask`, without its callbacks for questions and Proposes. */
export interface StartTaskOptions extends Omit<
  SendTaskOptions,
  'onNegotiation' | 'onInputRequired' | 'onAuthRequired'
> {
  /** Has the agent post the task's updates there. Its card must offer `pushNotifications`, or nothing is sent. */
  readonly push?: PushTarget;
}

const invalid = (option: string, expected: string) =>
  new A2atError('agent.invalid_request', `The option ${option} must be ${expected}`);

const isText = (value: unknown) => typeof value === 'string' && value !== '';

/** Checks the options that go to the agent, and gives those that travel beside each message. */
export function requestExtrasOf(options: StartTaskOptions): RequestExtras {
  const { metadata, acceptedOutputModes: modes, push } = options;
  for (const name of ['contextId', 'skill'] as const) {
    if (options[name] !== undefined && !isText(options[name])) throw invalid(name, 'a string that is not empty');
  }
  if (metadata !== undefined && !isRecord(metadata)) throw invalid('metadata', 'an object');
  if (modes !== undefined && !(Array.isArray(modes) && modes.every(isText))) {
    throw invalid('acceptedOutputModes', 'a list of media types');
  }
  if (push !== undefined && !isPushTarget(push)) {
    throw invalid('push', '{ url, token? }, with an http or https URL that holds no user name or password');
  }
  return {
    metadata: metadata && snapshot<JsonObject>(metadata, 'The option metadata'),
    configuration: (modes ?? push) && { acceptedOutputModes: modes, taskPushNotificationConfig: push },
  };
}

function isPushTarget(push: unknown): boolean {
  const { url, token = '', ...unknown } = isRecord(push) ? push : {};
  return typeof url === 'string' && !!httpUrlOf(url) && typeof token === 'string' && Object.keys(unknown).length === 0;
}

/** An agent that offers no push would ignore the target, and the caller would never hear of the task again. */
export function checkPushIsOffered({ name, capabilities }: AgentCard): void {
  if (capabilities?.pushNotifications) return;
  const problem = `The card of ${JSON.stringify(name)} does not offer push notifications`;
  throw new A2atError('a2a.push_notification_not_supported', problem);
}

/** The content, addressed to the skill that the options name. */
export function withSkill(content: MessageContent, card: AgentCard, { skill, skillHint }: SendTaskOptions) {
  const takesHint = !(SKILL_ID_KEY in content.metadata) && card.skills.some(({ id }) => id === skillHint);
  const skillId = skill ?? (takesHint ? skillHint : undefined);
  if (!skillId) return content;
  return MessageContent.of({ ...content, metadata: { ...content.metadata, [SKILL_ID_KEY]: skillId } });
}
