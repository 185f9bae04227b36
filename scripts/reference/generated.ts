import { readdirSync, readFileSync } from 'node:fs';
import { psopSchema } from '../../libs/workflow/src/psop-schema.js';
import { settingsSchema } from './settings-schema.js';
import { referenceYaml } from './settings.js';

/** `<!-- generated:NAME -->` in a page opens a part that the default export of `./NAME.ts` writes. */
export const GENERATED_PART = /(<!-- generated:([\w-]+) -->\n)[^]*?(<!-- \/generated -->)/g;

const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

const WHOLE_FILES: Record<string, () => string> = {
  'config/a2at.reference.yaml': referenceYaml,
  'config/a2at.schema.json': () => json(settingsSchema()),
  'config/psop.schema.json': () => json(psopSchema()),
};

export const PAGES = [
  'README.md',
  ...readdirSync('docs', { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

const partsOf = (page: string) => [...readFileSync(page, 'utf8').matchAll(GENERATED_PART)].map(([, , name]) => name!);

/** The files that are written from the source, whole or in part. */
export const GENERATED_FILES = [...Object.keys(WHOLE_FILES), ...PAGES.filter((page) => partsOf(page).length > 0)];

/** What the file should hold, given the source as it is. */
export async function currentText(path: string): Promise<string> {
  if (WHOLE_FILES[path]) return WHOLE_FILES[path]();
  const parts = new Map<string, string>();
  for (const name of partsOf(path)) {
    const { default: write } = (await import(`./${name}.js`)) as { default: () => string | Promise<string> };
    parts.set(name, await write());
  }
  const filled = (_: string, start: string, name: string, end: string) => `${start}\n${parts.get(name)}\n\n${end}`;
  return readFileSync(path, 'utf8').replace(GENERATED_PART, filled);
}
