// The bundled templates, each with its slots in both languages.
import { NEGOTIATION_EXTENSION } from '../../libs/content/src/catalog/template-uri.js';
import { contentParts } from '../../libs/content/src/content-parts.js';
import { requiredOf } from '../../libs/content/src/schema-check.js';
import { code, table } from './table.js';

const { queries, prompts } = contentParts({ language: 'en-US' });

export default () => {
  const tasks = queries.all().filter(({ uri }) => !uri.startsWith(NEGOTIATION_EXTENSION));
  const negotiations = queries.negotiations().map(({ uri, description }) => [code(uri), description]);
  return [
    ...tasks.map(({ uri, description }) => `## ${uri}\n\n${description}.\n\n${slotTable(uri)}`),
    `## ${NEGOTIATION_EXTENSION}\n\n${table(['URI', 'Purpose'], negotiations)}`,
  ].join('\n\n');
};

function slotTable(uri: string): string {
  const [english, chinese] = prompts.translations(uri);
  const { template, schema, properties } = english!;
  const rows = template.slotNames.map((name, index) => [
    code(name),
    code(chinese!.template.slotNames[index]!),
    requiredOf(schema).includes(name) ? 'yes' : '',
    properties.get(name)!.description as string,
  ]);
  return table(['Slot', 'In zh-CN', 'Required', 'Meaning'], rows);
}
