// Writes the key tables of docs/configuration.md and config/a2at.reference.yaml from the settings tree.
import { readFileSync, writeFileSync } from 'node:fs';
import { configurationDoc, referenceYaml } from './config-reference-text.js';

writeFileSync('docs/configuration.md', configurationDoc(readFileSync('docs/configuration.md', 'utf8')));
writeFileSync('config/a2at.reference.yaml', referenceYaml());
