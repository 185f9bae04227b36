// Whatever they are given, our parsers return or throw a coded error.
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { jsonIn } from '../../libs/content/src/llm/answer-json.js';
import { A2atContent } from '../../libs/content/src/public.js';
import { Template } from '../../libs/content/src/text/template.js';
import {
  A2atError,
  parseAgentCards,
  parseDocuments,
  readNegotiation,
  readResolution,
  RESOLUTION_DIALECT_KEYS,
  A2atExtension,
} from '../../libs/protocol/src/index.js';
import { decodeRequest, OPERATIONS } from '../../libs/server/src/bindings/operations.js';
import { parseWorkflow } from '../../libs/workflow/src/index.js';

const RUNS = { seed: Number(process.env.A2AT_FUZZ_SEED ?? 1), numRuns: Number(process.env.A2AT_FUZZ_RUNS ?? 400) };

const CARD = {
  name: 'A',
  version: '1',
  url: 'https://a.example/',
  protocolVersion: '0.3.0',
  provider: { organization: 'O' },
  capabilities: { streaming: true, extensions: [{ uri: 'urn:x', required: false, params: { a: 1 } }] },
  supportedInterfaces: [{ url: 'https://a.example/', protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  additionalInterfaces: [{ url: 'https://a.example/', transport: 'GRPC' }],
  defaultInputModes: ['text/plain'],
  skills: [{ id: 's', name: 'S', tags: ['t'], security: [{ key: [] }] }],
  securitySchemes: {
    key: { type: 'apiKey', in: 'header', name: 'X-Key' },
    oauth: { type: 'oauth2', flows: { clientCredentials: { tokenUrl: 'https://a.example/t', scopes: { a: 'b' } } } },
  },
  security: [{ oauth: ['a'] }],
  signatures: [{ protected: 'a', signature: 'b', header: {} }],
};
const { supportedInterfaces: _current, ...OLDER_CARD } = CARD;
const PSOP = {
  id: 'w',
  name: 'W',
  steps: [
    {
      name: 'a',
      type: 'AllSuccess',
      subtasks: [{ agent: 'A', skill: 's', description: 'd' }],
      policy: { retry: { attempts: 2, on: ['x'] }, timeout_seconds: 5, for_each: { concurrency: 2 } },
      next: [{ step: 'b', condition: 'c' }, 'end'],
    },
    { name: 'b', context_from: ['a'], subtasks: [{ agent: 'B', description: 'e' }] },
  ],
};
const REQUEST = {
  message: { messageId: 'm', role: 'ROLE_USER', parts: [{ text: 't' }, { raw: 'AA==' }, { data: {} }], metadata: {} },
  configuration: { historyLength: 1, taskPushNotificationConfig: { url: 'u', authentication: { scheme: 's' } } },
};
const CONTEXT = { id: 'n', negotiationId: 'n', round: 1, maxRounds: 3, performative: 'PROPOSE', status: 'in-progress' };
const NEGOTIATIONS = [
  { [A2atExtension.negotiation]: 'text', templateUri: 'u', negotiationContext: CONTEXT },
  Object.fromEntries(RESOLUTION_DIALECT_KEYS.map((key, index) => [key, index === 1 ? CONTEXT : 'text'])),
];

const TEMPLATES_DIR = 'libs/content/resources/templates';
const TEMPLATES = readdirSync(TEMPLATES_DIR, { recursive: true })
  .filter((file) => file.endsWith('.md'))
  .sort()
  .map((file) => readFileSync(`${TEMPLATES_DIR}/${file}`, 'utf8'));
const PROMPTS = TEMPLATES.map((source) => {
  const template = new Template(source, { kind: 'task' });
  return template.render(new Map(template.slotNames.map((name) => [name, '1. a: b'])));
});

const SIGNS = [
  ...'\n\r\t \\"\'[]{}(),:：#*&!?|>-%@`\0\u2028\ud800\ufeff',
  ...['## ', '{{', '}}', '<!--', '-->', '1. ', '```', '</think>', '---\n', '<<: ', '&a ', '*a', '!!set ', '!!binary '],
  ...['__proto__', 'toString', '1e999', '(required)\n'],
];
const ODD_VALUES = [null, '', -1, 1e308, true, [], {}, [null], [[]], { toString: 1 }, JSON.parse('{"__proto__":1}')];

/** One of the texts, with pieces cut out, put in and repeated. */
const damagedText = (texts) =>
  fc
    .tuple(
      fc.constantFrom(...texts),
      fc.array(fc.tuple(fc.nat(), fc.nat(20), fc.constantFrom(...SIGNS), fc.constantFrom(0, 1, 1, 2, 200))),
    )
    .map(([text, edits]) =>
      edits.reduce((rest, [place, cut, sign, count]) => {
        const at = place % (rest.length + 1);
        return rest.slice(0, at) + sign.repeat(count) + rest.slice(at + cut);
      }, text),
    );

const placesIn = (value) =>
  typeof value === 'object' && value
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

/** One of the documents, with values of other types in some places. */
const damagedValue = (documents) =>
  fc
    .tuple(
      fc.constantFrom(...documents),
      fc.array(fc.tuple(fc.nat(), fc.oneof(fc.constantFrom(...ODD_VALUES), fc.jsonValue({ maxDepth: 2 }))), {
        maxLength: 3,
      }),
    )
    .map(([document, edits]) => {
      const copy = JSON.parse(JSON.stringify(document));
      const places = placesIn(copy);
      for (const [place, value] of edits) places[place % places.length][0][places[place % places.length][1]] = value;
      return JSON.parse(JSON.stringify(copy));
    });

const asFiles = (...documents) => damagedText(documents.flatMap((one) => [stringify(one), JSON.stringify(one)]));
const content = new A2atContent();

it.each([
  ['documents', asFiles(CARD, PSOP), (text) => parseDocuments(text, 'f')],
  ['card files', asFiles(CARD, OLDER_CARD), (text) => parseAgentCards(text)],
  ['cards', damagedValue([CARD, OLDER_CARD]), (card) => parseAgentCards(card)],
  ['PSOP files', asFiles(PSOP), (text) => parseWorkflow(text)],
  ['PSOPs', damagedValue([PSOP]), (psop) => parseWorkflow(psop)],
  ['requests', damagedValue([REQUEST]), (json) => decodeRequest(OPERATIONS.SendMessage, json)],
  ['negotiation metadata', damagedValue(NEGOTIATIONS), (layer) => readNegotiation([layer])],
  ['resolutions', damagedValue(NEGOTIATIONS), (layer) => readResolution('[NEGOTIATION_RESOLUTION]\nyes', layer)],
  ['templates', damagedText(TEMPLATES), (text) => new Template(text, { kind: 'task' }).whyUnreadable],
  ['task prompts', damagedText(PROMPTS), (text) => content.parseTaskPrompt(text)],
  ['negotiation texts', damagedText(PROMPTS), (text) => content.parseNegotiation(text)],
  ["a model's answers", damagedText(['<think>a</think>\n```json\n{"a":[1,"b"]}\n```']), jsonIn],
])('survives damaged %s', (_what, inputs, parse) => {
  const property = fc.property(inputs, (input) => {
    let error;
    try {
      parse(input);
    } catch (thrown) {
      error = thrown;
    }
    if (error !== undefined && !A2atError.is(error)) throw error;
  });
  expect(() => fc.assert(property, { ...RUNS, includeErrorInReport: true })).not.toThrow();
});
