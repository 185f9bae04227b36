import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { ScriptedRegistryCenter } from '../../libs/testing/src/scripted-registry-center.js';
import { scripted } from './spec-support/fixtures.js';
import { RUN_TYPESCRIPT } from '../spec-support/programs.js';

async function runSample(env = {}) {
  const args = [RUN_TYPESCRIPT, 'apps/examples/subscribe-incident/src/main.ts'];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: { PATH: process.env.PATH, ...env } });
  expect(stdout).toMatch(/The agent asks:[^]*1\. subscribe_condition/);
  expect(stdout.match(/INC-\d/g)).toEqual(['INC-1', 'INC-3']);
  return stdout;
}

describe('npm run demo:incidents', () => {
  it('finds the card at the root, negotiates and streams the critical incidents', async () => {
    expect(await runSample()).toContain('## Notification Topic\nIncident\n');
  }, 60_000);

  it('uses a registry and a model where they are set', async () => {
    const { llm, steps } = await scripted([{ slots: { notification_topic: 'From the model' } }]);
    const { model, baseUrl, apiKey } = llm.options;
    const registry = await ScriptedRegistryCenter.start();
    try {
      const env = {
        A2AT_REGISTRY_URL: registry.url,
        A2AT_LLM_MODEL: model,
        A2AT_LLM_BASE_URL: baseUrl,
        A2AT_LLM_API_KEY: apiKey,
        A2AT_LLM_MAX_TOKENS: '500',
      };
      expect(await runSample(env)).toContain('## Notification Topic\nFrom the model\n');
      expect([steps(), registry.cards.map(({ name }) => name)]).toEqual([['slot_extraction'], ['Incident Reporter']]);
      expect(llm.requests[0].body.max_tokens).toBe(500);
    } finally {
      await registry.close();
    }
  }, 60_000);
});
