import type { OpenAI } from 'openai';
import {
  type ForwardProxy,
  loadOptionalPeer,
  MAX_TIMEOUT_MS,
  redactText,
  traceHeaders,
} from '../../../platform/src/index.js';
import { causesOf, measureJson, messageOf } from '../../../protocol/src/index.js';
import { A2ATError } from '../errors.js';
import type { LlmSettings } from '../settings.js';
import { LlmCode, type LlmMessage, type LlmProvider, type LlmRequest } from './provider.js';

/** @limit A model's answer. */
const MAX_RESPONSE_BYTES = 4 * 1024 * 1024;
const MAX_QUOTED_CHARS = 300;

/** Chat completions of an OpenAI-compatible service, through the official client. */
export class OpenAiProvider implements LlmProvider {
  private client: Promise<OpenAI> | undefined;

  constructor(private readonly settings: LlmSettings & { model: string; baseUrl: string; apiKey: string }) {}

  async complete({ messages, signal }: LlmRequest): Promise<string> {
    const client = await (this.client ??= this.connect());
    const completion: Partial<OpenAI.ChatCompletion> | undefined = await client.chat.completions
      .create(this.bodyOf(messages), { signal, headers: traceHeaders() })
      .catch((error: unknown) => {
        throw this.failure(error);
      });

    const choice = completion?.choices?.[0];
    const { content, refusal } = choice?.message ?? {};
    if (refusal) throw new A2ATError(LlmCode.notJson, `The model refused: ${this.quoted(refusal)}`);
    if (choice?.finish_reason === 'length') {
      throw new A2ATError(
        LlmCode.notJson,
        "The model's answer was cut short; raise llm.maxTokens (A2AT_LLM_MAX_TOKENS)",
      );
    }
    if (typeof content !== 'string')
      throw new A2ATError(LlmCode.notJson, 'The service answered with no chat completion');
    return content;
  }

  private bodyOf(messages: readonly LlmMessage[]): OpenAI.ChatCompletionCreateParamsNonStreaming {
    const { model, temperature, maxTokens, reasoningEffort, extraBody } = this.settings;
    const fields: Record<string, unknown> = {
      response_format: { type: 'json_object' },
      temperature,
      max_tokens: maxTokens,
      reasoning_effort: reasoningEffort,
      ...extraBody,
    };
    const sent = Object.entries(fields).filter(([, value]) => value != null);
    return { ...Object.fromEntries(sent), model, messages: [...messages] };
  }

  private async connect(): Promise<OpenAI> {
    const { OpenAI } = await loadOptionalPeer('Calling an LLM', 'openai', () => import('openai'));
    const { origin, pathname, searchParams } = new URL(this.settings.baseUrl);
    const { proxy } = this.settings;
    // What is left unset here, the client would take from OPENAI_* variables meant for another service.
    return new OpenAI({
      // Azure's portal shows the whole URL of the operation, and its deployments take the key in a header of their own.
      baseURL: origin + pathname.replace(/\/chat\/completions\/?$/, ''),
      defaultQuery: Object.fromEntries(searchParams),
      defaultHeaders: searchParams.has('api-version') ? { 'api-key': this.settings.apiKey } : undefined,
      apiKey: this.settings.apiKey,
      adminAPIKey: null,
      organization: null,
      project: null,
      logLevel: 'off',
      maxRetries: 0,
      timeout: MAX_TIMEOUT_MS,
      fetch: bounded(proxy ? await fetchThrough(proxy) : (...call) => fetch(...call)),
    });
  }

  // The cause is not kept, since a service may echo the key in its error.
  private failure(error: unknown): A2ATError {
    const { status, headers } = error as { status?: number; headers?: Headers };
    const retryAfterSeconds = Number(headers?.get('retry-after') ?? NaN);
    const reason = this.quoted(causesOf(error).map(messageOf).join(': '));
    const fix = status === 400 ? '. To add or remove a request field, set llm.extraBody (A2AT_LLM_EXTRA_BODY)' : '';
    return new A2ATError(LlmCode.failed, `The LLM service failed: ${reason}${fix}`, {
      details: { ...(status && { status }), ...(retryAfterSeconds >= 0 && { retryAfterSeconds }) },
    });
  }

  private quoted(text: string): string {
    return redactText(text, [this.settings.apiKey]).slice(0, MAX_QUOTED_CHARS);
  }
}

async function fetchThrough(proxy: ForwardProxy): Promise<typeof fetch> {
  const undici = await import('undici');
  const dispatcher = new undici.Agent({ connect: proxy.connector(undici.buildConnector({})) });
  // Node's own fetch may be of another undici than this dispatcher.
  return (url, init) => (undici.fetch as typeof fetch)(url, { ...init, dispatcher } as object);
}

function bounded(send: typeof fetch): typeof fetch {
  return async (url, init) => limited(await send(url, { ...init, redirect: 'error' }));
}

function limited(response: Response): Response {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk) {
      bytes += chunk.length;
      if (bytes > MAX_RESPONSE_BYTES) throw new Error(`its answer is larger than ${MAX_RESPONSE_BYTES} bytes`);
      chunks.push(chunk);
    },
    flush(controller) {
      const body = Buffer.concat(chunks);
      measureJson(body.toString(), 'its answer');
      controller.enqueue(body);
    },
  });
  return response.body ? new Response(response.body.pipeThrough(limit), response) : response;
}
