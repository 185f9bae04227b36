import { readFileSync } from 'node:fs';
import { A2atContent } from '../../libs/content/src/public.js';
import { recordingLogger } from '../spec-support/logger.js';
import { describeWithSharedData, sharedData } from '../spec-support/shared-data.js';
import { generate, headingsOf, LANGUAGES } from './spec-support/fixtures.js';

describeWithSharedData("OpenAN's goldens and resource tree", () => {
  const read = (path) => readFileSync(sharedData(`content/${path}`), 'utf8');
  const goldens = JSON.parse(read('golden/inputs.json'));

  describe.each(LANGUAGES)('%s', (language) => {
    const logger = recordingLogger();
    const root = sharedData('content/prompt_resources');
    const theirs = new A2atContent({
      language,
      promptSourceType: 'local_file',
      promptResourceLocalRootDir: root,
      logger,
    });
    const ours = new A2atContent({ language });
    const prompts = theirs.getPrompts().filter(({ uri }) => !/^Negotiation-T|spn-diagnosis/.test(uri));
    const slotsOf = (source) =>
      Object.fromEntries([...source.matchAll(/\{\{(.+?)\}\}/g)].map(([, name]) => [name, `${name} 1\nline 2`]));

    describe.each(goldens)('$name', ({ type, performative, templateUri, context, content, expected }) => {
      const golden = read(`golden/${expected[language]}`);

      it('is rendered byte for byte from their templates', () => {
        expect(generate(theirs, performative, { context, content }, templateUri).promptText).toBe(golden);
      });

      it('has the same headings from our templates', () => {
        const { promptText } = generate(ours, performative, { context, content }, templateUri);
        expect(headingsOf(promptText)).toEqual(headingsOf(golden));
      });

      it('is read back with either tree, in either configured language', () => {
        for (const reader of [theirs, ours, new A2atContent()]) {
          const parsed = reader.parseNegotiation(golden);
          expect(parsed).toEqual({ success: true, type, performative, templateUri, language, content });
        }
      });
    });

    it('loads the whole tree without a warning, with our headings and slot names', () => {
      expect(prompts).toHaveLength(9);
      for (const { uri, content } of prompts) {
        expect(headingsOf(ours.getPrompt(uri).content)).toEqual(headingsOf(content));
        expect(slotsOf(ours.getPrompt(uri).content)).toEqual(slotsOf(content));
      }
      expect(logger.lines).toEqual([]);
    });

    it.each(prompts)('reads $uri as their renderers write it, with or without guidance', ({ uri, content: source }) => {
      const slots = slotsOf(source);
      const clean = theirs.renderPrompt(uri, slots).promptText;
      const withGuidance = source.replace(/\{\{(.+?)\}\}/g, (_, name) => slots[name]);
      const blankWithGuidance = source.replace(/\{\{(.+?)\}\}/g, '');
      expect(clean).not.toMatch(/line 2 ?[(（]/);
      for (const reader of [theirs, ours]) {
        const expected = { success: true, templateUri: uri, language, errors: [], slots };
        expect(reader.parseTaskPrompt(clean)).toEqual(expected);
        // Java leaves guidance behind every en-US marker, and behind the zh-CN ones that it does not know.
        const java = source.replace(/\{\{(.+?)\}\}（[必可]选）[^]*?(?=\n## |$)/g, '{{$1}}\n');
        expect(reader.parseTaskPrompt(java.replace(/\{\{(.+?)\}\}/g, (_, name) => slots[name]))).toEqual(expected);
        expect(reader.parseTaskPrompt(withGuidance, uri)).toEqual(expected);
        expect(reader.parseTaskPrompt(blankWithGuidance, uri).slots).toEqual({});
      }
    });
  });

  it('reads every completed prompt of their negotiation cases', () => {
    const cases = JSON.parse(read('eval/negotiation-cases.json'));
    expect(cases).toHaveLength(50);
    for (const { completedPrompt, phase, expected } of cases) {
      const parsed = new A2atContent().parseNegotiation(completedPrompt);
      expect(parsed.performative).toBe(phase.toUpperCase());
      expect(parsed.content.items.map(({ value }) => value)).toEqual(expect.arrayContaining(Object.values(expected)));
    }
  });
});
