import type { Provider } from '@nestjs/common';
import type { Settings } from '../../../config/src/index.js';
import { A2atContent, type LlmProvider, type NegotiationStateStore } from '../../../content/src/index.js';
import type { A2atLogger } from '../../../platform/src/index.js';
import { AppProviders } from '../app-providers.js';
import { A2AT_LOGGER, A2AT_SETTINGS } from '../tokens.js';
import { ScenarioGate } from './scenario-gate.js';

/** An `LlmProvider`, in place of the OpenAI-compatible client. */
export const LLM_PROVIDER = Symbol.for('nestjs-a2at.LLM_PROVIDER');
/** A `NegotiationStateStore`, in place of the built-in store. */
export const NEGOTIATION_STATE_STORE = Symbol.for('nestjs-a2at.NEGOTIATION_STATE_STORE');

export const contentProviders: Provider[] = [
  { provide: A2atContent, inject: [A2AT_SETTINGS, A2AT_LOGGER, AppProviders], useFactory: contentOf },
  ScenarioGate,
];

async function contentOf({ content, proxy }: Settings, logger: A2atLogger, app: AppProviders): Promise<A2atContent> {
  const provider = await app.override<LlmProvider>(LLM_PROVIDER);
  const stores = await Promise.all(
    app.withToken<NegotiationStateStore | undefined>(NEGOTIATION_STATE_STORE).map((found) => found.instance()),
  );
  const llm = { ...content.llm, provider: provider ?? content.llm.provider };
  return new A2atContent({ ...content, llm, proxy, negotiationStore: stores.find(Boolean), logger });
}
