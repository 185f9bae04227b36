// Writes the key tables of docs/configuration.md and config/a2at.reference.yaml from the settings tree,
// and config/psop.schema.json from the PSOP's keys.
import { readFileSync, writeFileSync } from 'node:fs';
import { psopSchema } from '../libs/workflow/src/psop-schema.js';
import { configurationDoc, referenceYaml } from './config-reference-text.js';

writeFileSync('docs/configuration.md', configurationDoc(readFileSync('docs/configuration.md', 'utf8')));
writeFileSync('config/a2at.reference.yaml', referenceYaml());
writeFileSync('config/psop.schema.json', `${JSON.stringify(psopSchema(), null, 2)}\n`);
