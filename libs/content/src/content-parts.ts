import { Catalog } from './catalog/catalog.js';
import { TemplateQueries } from './catalog/template-queries.js';
import { Llm } from './llm/llm.js';
import { NegotiationPipelines } from './negotiation/negotiation-pipelines.js';
import { NegotiationReader } from './negotiation/negotiation-reader.js';
import { NegotiationTemplates } from './negotiation/negotiation-templates.js';
import { NegotiationWriter } from './negotiation/negotiation-writer.js';
import { InMemoryNegotiationStore } from './negotiation/state-store.js';
import { StatefulNegotiations } from './negotiation/stateful.js';
import { contentSettings, type A2atContentOptions } from './settings.js';
import { TaskPipelines } from './tasks/task-pipelines.js';
import { TaskPrompts } from './tasks/task-prompts.js';

export type ContentParts = ReturnType<typeof contentParts>;

/** Wires the room together. No resource is read until it is needed. */
export function contentParts(options: A2atContentOptions) {
  const settings = contentSettings(options);
  const catalog = new Catalog(settings);
  const llm = new Llm(catalog, settings);
  const prompts = new TaskPrompts(catalog, settings.language, settings.logger);
  const tasks = new TaskPipelines(catalog, prompts, llm);
  const templates = new NegotiationTemplates(catalog);
  const reader = new NegotiationReader(templates, settings.language);
  const writer = new NegotiationWriter(templates, reader, settings);
  const negotiations = new NegotiationPipelines(templates, writer, llm, settings.language);
  const store = options.negotiationStore ?? new InMemoryNegotiationStore();
  const stateful = new StatefulNegotiations(store, settings, llm.isConfigured ? tasks.check.bind(tasks) : undefined);
  const queries = new TemplateQueries(catalog, settings);
  return { settings, catalog, llm, prompts, tasks, reader, writer, negotiations, stateful, queries };
}
