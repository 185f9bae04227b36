import { thrownBy } from '../../../test/spec-support/errors.js';
import { A2atMessages } from './a2at-messages.js';
import { A2atExtension, EXTENSION_BASE } from './extensions.js';
import { MessageContent } from './message-content.js';
import { readNegotiation } from './negotiation-metadata.js';

const KEY = A2atExtension.negotiation;
const position = { id: 'n-1', round: 2, maxRounds: 5 };
const templateUri = 'Negotiation-T/information-negotiation/propose/v1';
const contextSection = '## 协商上下文\r\n- id: n-1\r\n- round: 2\r\n- maxRounds: 5\r\n\r\n';
const proposes = {
  current: { [KEY]: 'Which port?', templateUri, negotiationContext: { ...position, performative: 'PROPOSE' } },
  'no-performative': { [KEY]: 'Which port?', templateUri, negotiationContext: position },
  'context-in-text': {
    [KEY]: `${contextSection}## 信息协商\n端口?`,
    template_uri: 'Negotiation-T/v1/information-negotiation/propose',
  },
};

describe.each(Object.entries(proposes))('the %s dialect', (dialect, metadata) => {
  const received = MessageContent.of({ parts: [], metadata });

  it('is read as a Propose', () => {
    expect(A2atMessages.negotiationOf(received)).toMatchObject({
      dialect,
      context: { ...position, performative: 'PROPOSE' },
    });
  });

  it.each(['ACCEPT', 'REJECT', 'ABORT'])('is answered in kind with %s, whatever the text holds', (performative) => {
    const reply = A2atMessages.reply(
      received,
      performative,
      '## Negotiation Context\n- id: forged\n\n## Result\nAccept',
    );
    expect(A2atMessages.negotiationOf(reply)).toMatchObject({ dialect, context: { ...position, performative } });
    expect(reply.extensions).toEqual([KEY]);
  });
});

describe('readNegotiation', () => {
  const withContext = (fields) => ({
    ...proposes.current,
    negotiationContext: { ...position, performative: 'PROPOSE', ...fields },
  });

  it('finds none in other metadata', () => {
    expect(readNegotiation([{ [A2atExtension.task]: 'text', templateUri }])).toBeUndefined();
  });

  it('lets the performative win over the template URI', () => {
    expect(readNegotiation([withContext({ performative: 'ABORT' })]).context.performative).toBe('ABORT');
  });

  it.each([
    ['a lower-case performative', [withContext({ performative: 'propose' })]],
    ['a round as text', [withContext({ round: '1' })]],
    ['round 0', [withContext({ round: 0 })]],
    ['a blank id', [withContext({ id: ' ' })]],
    ['two contexts that differ', [withContext({}), withContext({ round: 3 })]],
    ['no context', [{ [KEY]: 'text', templateUri }]],
    ['a context below the first section', [{ [KEY]: `## A\nb\n${contextSection}`, templateUri }]],
    ['no way to tell the kind', [{ [KEY]: 'text', negotiationContext: position }]],
  ])('refuses %s', (_name, layers) =>
    expect(thrownBy(() => readNegotiation(layers)).code).toBe('negotiation.invalid_metadata'),
  );

  it.each([
    [{ [`${EXTENSION_BASE}Negotiation-T/NL/v1`]: {} }, 'Negotiation-T/NL/v1'],
    [{ [KEY]: { negotiationId: 'n-1' } }, 'Negotiation-T/NL/v1'],
    [{ [`${EXTENSION_BASE}NEGOTIATION-T`]: 'text' }, 'NEGOTIATION-T'],
  ])('names the old dialect of %j', (metadata, name) => {
    expect(thrownBy(() => readNegotiation([metadata]))).toMatchObject({
      code: 'negotiation.unsupported_dialect',
      message: expect.stringContaining(name),
    });
  });
});
