// Writes what the docs and config/ take from the source: all of it, or the files that the arguments name.
import { writeFileSync } from 'node:fs';
import { currentText, GENERATED_FILES } from './generated.js';

const named = process.argv.slice(2);
for (const path of named.length > 0 ? named : GENERATED_FILES) writeFileSync(path, await currentText(path));
