import { abortable, backoffMs, log, observe, sleep, withAbortScope } from '../../../platform/src/index.js';
import { abortErrorOf, hasCode, isRecord, messageOf } from '../../../protocol/src/index.js';
import type { Catalog } from '../catalog/catalog.js';
import { A2ATError, describeErrors } from '../errors.js';
import { schemaCheck, type JsonSchema } from '../schema-check.js';
import { envNameOf, type ContentSettings } from '../settings.js';
import { jsonIn } from './answer-json.js';
import { OpenAiProvider } from './openai-provider.js';
import { LlmCode, type LlmCallOptions, type LlmMessage, type LlmProvider } from './provider.js';

const PAUSES = { firstMs: 200, maxMs: 3_000, maxRetryAfterMs: 30_000 };
const PASSING_STATUSES = [408, 409, 429];
const JSON_ONLY = 'Answer with one JSON object and nothing else: no code fence and no commentary.';
const NEVER_ABORTS = new AbortController().signal;

export interface LlmStep {
  /** The folder of its prompts. */
  readonly name: string;
  /** What the model works on. It is sent as JSON, so that no text in it can pass for the prompt. */
  readonly data: Readonly<Record<string, unknown>>;
  readonly replySchema: JsonSchema;
}

/** Runs a step against the model: its prompts, a deadline per attempt, the check of the answer, and the only retries. */
export class Llm {
  private readonly provider: LlmProvider | undefined;

  constructor(
    private readonly catalog: Catalog,
    private readonly settings: ContentSettings,
  ) {
    const { llm } = settings;
    const { model, baseUrl, apiKey } = llm;
    this.provider =
      llm.provider ?? (model && baseUrl && apiKey ? new OpenAiProvider({ ...llm, model, baseUrl, apiKey }) : undefined);
  }

  get isConfigured(): boolean {
    return this.provider !== undefined;
  }

  /** What stops a text from being sent to the model, if anything. */
  problemWith(text: unknown): { code: 'invalid_input' | 'input_text_too_long'; message: string } | undefined {
    const limit = this.settings.inputTextMaxChars;
    if (typeof text !== 'string' || !text.trim()) return { code: 'invalid_input', message: 'The text is blank' };
    if (text.length <= limit) return undefined;
    const message = `The text is longer than ${limit} characters; see inputTextMaxChars (A2AT_INPUT_TEXT_MAX_CHARS)`;
    return { code: 'input_text_too_long', message };
  }

  /** The answer, which fits the step's reply schema. Throws an A2ATError with an LlmCode, or the signal's reason. */
  async ask<Reply>(step: LlmStep, { signal = NEVER_ABORTS }: LlmCallOptions = {}): Promise<Reply> {
    if (!this.provider) throw this.notConfigured();
    const messages = this.messagesOf(step);
    for (let attempt = 1; ; attempt++) {
      if (signal.aborted) throw abortErrorOf(signal);
      try {
        return (await this.attempt(this.provider, step, messages, signal)) as Reply;
      } catch (error) {
        if (signal.aborted) throw abortErrorOf(signal);
        if (!(error instanceof A2ATError) || isRefusal(error) || attempt >= this.settings.llm.maxAttempts) throw error;
        log(this.settings.logger, 'warn', 'LLM_RETRY', {
          step: step.name,
          attempt,
          code: error.code,
          status: Number(error.details.status) || undefined,
        });
        if (error.code === LlmCode.failed) await sleep(backoffMs(attempt, PAUSES, error), signal);
      }
    }
  }

  private attempt(provider: LlmProvider, step: LlmStep, messages: LlmMessage[], parent: AbortSignal): Promise<unknown> {
    const { timeoutSeconds, model } = this.settings.llm;
    const timeoutError = () =>
      new A2ATError(
        LlmCode.failed,
        `The model gave no answer in ${timeoutSeconds} s; see llm.timeoutSeconds (A2AT_LLM_TIMEOUT_SECONDS)`,
      );
    return observe('llm_call', { labels: { 'a2at.llm.step': step.name, 'gen_ai.request.model': model } }, () =>
      withAbortScope({ parents: [parent], timeoutMs: timeoutSeconds * 1000, timeoutError }, async (signal) => {
        let answer: string;
        try {
          answer = await abortable(
            provider.complete({ step: step.name, messages, schema: step.replySchema, signal }),
            signal,
          );
        } catch (cause) {
          const isOurs = cause instanceof A2ATError || signal.aborted || hasCode(cause, 'dependency.missing');
          throw isOurs
            ? cause
            : new A2ATError(LlmCode.failed, `The LLM provider failed: ${messageOf(cause)}`, { cause });
        }
        return checkedReply(answer, step.replySchema);
      }),
    );
  }

  private messagesOf({ name, data, replySchema }: LlmStep): LlmMessage[] {
    // OpenAN's prompts place their data with `[input]` and the like. What they do not place follows them.
    const unplaced = { ...data };
    const prompt = this.catalog.prompt(name, 'user').replace(/\[([a-z_]+)\]/g, (whole, key: string) => {
      if (!Object.hasOwn(data, key)) return whole;
      delete unplaced[key];
      return JSON.stringify(data[key] ?? null);
    });
    const schema = `The object must fit this JSON Schema:\n${JSON.stringify({ title: name, ...replySchema })}`;
    // Some chat templates, such as Qwen's, take only one system message.
    return [
      { role: 'system', content: [JSON_ONLY, schema, this.catalog.prompt(name, 'system')].join('\n\n') },
      { role: 'user', content: `${prompt}\n\n${JSON.stringify(unplaced)}` },
    ];
  }

  private notConfigured(): A2ATError {
    const unset = (['model', 'baseUrl', 'apiKey'] as const).filter((key) => !this.settings.llm[key]);
    const names = unset.map((key) => `llm.${key} (${envNameOf(`llm.${key}`)})`);
    return new A2ATError(LlmCode.notConfigured, `This needs an LLM: set ${names.join(', ')}`);
  }
}

/** The service would refuse the same request again. */
function isRefusal({ details: { status } }: A2ATError): boolean {
  return typeof status === 'number' && status >= 400 && status < 500 && !PASSING_STATUSES.includes(status);
}

function checkedReply(answer: unknown, schema: JsonSchema): unknown {
  const reply = jsonIn(String(answer));
  if (!isRecord(reply)) throw new A2ATError(LlmCode.notJson, "The model's answer is not a JSON object");
  const errors = schemaCheck(schema)(reply);
  if (errors.length === 0) return reply;
  throw new A2ATError(LlmCode.offSchema, describeErrors("The model's answer does not fit its schema", errors));
}
