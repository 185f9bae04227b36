import { resolve } from 'node:path';
import { A2atContent } from '../../libs/content/src/public.js';
import { describeWithPeers, PEER_TIMEOUT, peerPath, runPython } from './spec-support/peers.js';

describeWithPeers("the Python content SDK's renderer", () => {
  it(
    'makes prompts whose slots we read with no model',
    async () => {
      const templates = peerPath('a2a-t-sdk-python/package_data/prompt_resources/templates');
      const libraries = [peerPath('a2a-t-sdk-python/src')];
      const prompts = await runPython([resolve('test/interop/python-renderer.py'), templates], { libraries });
      expect(prompts).toHaveLength(20);
      for (const { text, templateUri, language, slots } of prompts) {
        const parsed = new A2atContent({ language }).parseTaskPrompt(text);
        expect([parsed.templateUri, parsed.language, parsed.slots]).toEqual([templateUri, language, slots]);
      }
    },
    PEER_TIMEOUT,
  );
});
