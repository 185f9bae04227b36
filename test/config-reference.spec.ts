import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { loadSettings } from '../libs/config/src/index.js';
import { configurationDoc, referenceYaml } from '../scripts/config-reference-text.js';

describe('the configuration reference (npm run docs:config writes it)', () => {
  it('has the keys of the code', () => {
    const page = readFileSync('docs/configuration.md', 'utf8');
    expect(page).toBe(configurationDoc(page));
    expect(readFileSync('config/a2at.reference.yaml', 'utf8')).toBe(referenceYaml());
  });

  it('loads as the defaults', () => {
    const defaults = loadSettings({ configFile: false });
    expect(loadSettings({ configFile: 'config/a2at.reference.yaml' })).toEqual({
      ...defaults,
      workflow: { ...defaults.workflow, localPath: resolve(defaults.workflow.localPath) },
    });
  });
});
