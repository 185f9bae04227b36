// The three kinds of labelled file in OpenAN's Java SDK.
import { randomUUID } from 'node:crypto';
import { A2ATError, type A2atContent, type JsonSchema } from '../../../../libs/content/src/index.js';
import { isRecord } from '../../../../libs/protocol/src/index.js';
import { listOf, OBJECT, objectOf, TEXT, type CaseFormat } from './case-format.js';
import { compareValues, expectSame, orRefusal, type Mismatches } from './checks.js';

type Labels = Record<string, unknown>;

const COMPLAINT_URI = 'Task-T/network-layer/private-line-complaint/v1';
const PHASES = { propose: 'Propose', accept: 'Accept', reject: 'Reject' } as const;

/** A text becomes an information message, from which the labelled parameters must be read. */
export const negotiationCases: CaseFormat = {
  matches: Array.isArray,
  schema: listOf(objectOf({ id: TEXT, phase: { enum: Object.keys(PHASES) }, text: TEXT, expected: OBJECT })),
  read: (cases: { id: string; phase: keyof typeof PHASES; text: string; expected: Labels }[]) =>
    cases.map(({ id, phase, text, expected }) => ({
      id,
      async run(content) {
        const uri = `Negotiation-T/information-negotiation/${phase === 'propose' ? phase : 'accept-reject'}/v1`;
        const context = { id: randomUUID(), round: 1 };
        const schema = objectOf(
          {},
          Object.fromEntries(Object.keys(expected).map((name) => [name, { type: 'string' }])),
        );
        const { promptText } = await content[`generateNegotiation${PHASES[phase]}PromptFromText`](text, context, uri);
        const { data } = await content[`validate${PHASES[phase]}PromptAndDataFilling`](
          promptText,
          context,
          schema,
          uri,
        );
        return compareValues(data, expected);
      },
    })),
};

interface Samples {
  semanticsSchema: JsonSchema;
  validationSchema: JsonSchema;
  samples: { name: string; text?: string; data?: Labels; expected: Labels }[];
}

/** Text or data becomes a complaint prompt, from which the labelled parameters must be read. */
export const complaintSamples: CaseFormat = {
  matches: (document) => isRecord(document) && 'samples' in document,
  schema: objectOf({
    semanticsSchema: OBJECT,
    validationSchema: OBJECT,
    samples: listOf(objectOf({ name: TEXT, expected: OBJECT }, { text: TEXT, data: OBJECT })),
  }),
  read: ({ semanticsSchema, validationSchema, samples }: Samples) =>
    samples.map(({ name, text, data, expected }) => ({
      id: name,
      async run(content) {
        const { promptText } = await generate(content, COMPLAINT_URI, semanticsSchema, text, data);
        const params = await content.validateTaskPromptAndDataFilling(promptText, validationSchema, COMPLAINT_URI);
        return compareValues(params.data, expected);
      },
    })),
};

interface Suite {
  template_uri: string;
  task_schema: JsonSchema & { properties: Labels };
  client_fill_values?: Labels;
  cases: {
    id: string;
    input_text?: string;
    input_data?: Labels;
    expect: { missing_slots: string[]; generation_fails?: boolean; fill_completes?: boolean };
  }[];
}

/** A prompt is generated and checked; the labels say which slots the receiver finds missing. */
export const closedLoopSuite: CaseFormat = {
  matches: (document) => isRecord(document) && 'task_schema' in document,
  schema: objectOf(
    {
      template_uri: TEXT,
      task_schema: objectOf({ properties: OBJECT }),
      cases: listOf(
        objectOf(
          { id: TEXT, expect: objectOf({ missing_slots: listOf(TEXT) }) },
          { input_text: TEXT, input_data: OBJECT },
        ),
      ),
    },
    { client_fill_values: OBJECT },
  ),
  read: (suite: Suite) =>
    suite.cases.map((labelled) => ({ id: labelled.id, run: (content) => runLoop(suite, labelled, content) })),
};

async function runLoop(
  suite: Suite,
  { input_text, input_data, expect }: Suite['cases'][number],
  content: A2atContent,
): Promise<Mismatches> {
  const { template_uri: uri, task_schema: schema, client_fill_values: fills = {} } = suite;
  const generated = await orRefusal(generate(content, uri, schema, input_text, input_data));
  const fails = generated instanceof A2ATError;
  if (fails || expect.generation_fails) return expectSame('generation fails', fails, expect.generation_fails ?? false);

  const missingIn = async (prompt: string) => {
    const result = await orRefusal(content.validateTaskPromptAndDataFilling(prompt, schema, uri));
    const names =
      result instanceof A2ATError
        ? result.errors.map(({ slotName }) => slotName)
        : Object.keys(schema.properties).filter((name) => !result.data[name]);
    return result instanceof A2ATError && names.length === 0 ? [result.code] : [...new Set(names)].sort();
  };
  const missing = await missingIn(generated.promptText);
  const mismatches = expectSame('missing slots', missing, expect.missing_slots.toSorted());
  if (mismatches.length > 0 || !expect.fill_completes) return mismatches;

  const sent = content.parseTaskPrompt(generated.promptText, uri);
  const slots = { ...(sent.success && sent.slots), ...Object.fromEntries(missing.map((name) => [name, fills[name]])) };
  return expectSame('missing slots once filled', await missingIn(content.renderPrompt(uri, slots).promptText), []);
}

function generate(content: A2atContent, uri: string, schema: JsonSchema, text = '', data?: Labels) {
  return data
    ? content.generateTaskPromptFromDataWithSchema(data, schema, uri)
    : content.generateTaskPromptFromText(text, uri);
}
