import type { AgentCard } from '@a2a-js/sdk';
import type { A2atContent } from '../../../../libs/content/src/public.js';
import {
  A2atExtension,
  A2atMessages,
  EngineClient,
  NegotiationReply,
  parseAgentCard,
  type RegistryClient,
} from '../../../../libs/engine/src/public.js';
import { AGENT_NAME, SUBSCRIBE_INCIDENT } from './incident.agent.js';

export interface SubscriberOptions {
  readonly agentUrl: string;
  /** Where set, the card comes from this registry center instead of the agent's `GET /`. */
  readonly registry?: RegistryClient;
  readonly content: A2atContent;
  readonly print: (line: string) => void;
  /** Ends a subscription whose agent streams for ever. */
  readonly signal?: AbortSignal;
}

/** Subscribes without a condition, gives one when asked, and prints the incidents as they come. */
export async function subscribe({ agentUrl, registry, content, print, signal }: SubscriberOptions): Promise<void> {
  const prompt = content.hasLlm
    ? await content.generateNotificationPromptFromText('Send me the Incident topic as DataPart', SUBSCRIBE_INCIDENT)
    : content.renderPrompt(SUBSCRIBE_INCIDENT, {
        notification_topic: 'Incident',
        notification_data_format: 'DataPart',
      });
  print(`Subscribing with:\n${prompt.promptText}\n`);

  const card = registry ? await registry.get(AGENT_NAME) : await cardAt(agentUrl);
  if (!card) throw new Error(`${AGENT_NAME} is not in the registry`);
  const message = A2atMessages.from(prompt).withExtension(A2atExtension.negotiation);
  const client = new EngineClient({ agentCards: [card] });
  try {
    const result = await client.sendTask(card.name, message, {
      signal,
      onNegotiation({ received }) {
        print(`The agent asks:\n${received.message?.text}\n`);
        const items = [{ name: 'subscribe_condition', value: 'Severity: critical' }];
        return NegotiationReply.send(content.replyTo(received, { conclusion: 'ACCEPT', items }));
      },
      onEvent(event) {
        if (event.type === 'agent_artifact_update') print(`Incident: ${event.text || event.artifactName}`);
      },
    });
    if (!result.success) throw new Error(`The subscription failed: ${result.error}`);
    print('The stream has ended.');
  } finally {
    await client.close();
  }
}

export const cardAt = async (url: string): Promise<AgentCard> => parseAgentCard(await (await fetch(url)).text());
