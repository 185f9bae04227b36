import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { loadSettings } from '../../libs/config/src/index.js';
import { currentText, GENERATED_FILES } from '../../scripts/reference/generated.js';

describe('the generated reference (npm run docs writes it)', () => {
  it.each(GENERATED_FILES)('%s says what the source says', async (path) => {
    expect(readFileSync(path, 'utf8')).toBe(await currentText(path));
  });

  it('a2at.reference.yaml loads as the defaults', () => {
    const defaults = loadSettings({ configFile: false });
    expect(loadSettings({ configFile: 'config/a2at.reference.yaml' })).toEqual({
      ...defaults,
      workflow: { ...defaults.workflow, localPath: resolve(defaults.workflow.localPath) },
    });
  });
});
