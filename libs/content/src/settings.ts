import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { closest } from 'fastest-levenshtein';
import {
  defaultLogger,
  ForwardProxy,
  log,
  MAX_TIMEOUT_MS,
  readTextFile,
  type A2atLogger,
  type ProxyOptions,
} from '../../platform/src/index.js';
import { A2atError, isRecord, parseDocument } from '../../protocol/src/index.js';
import { NegotiationContentException } from './errors.js';
import { folded, LANGUAGES, type Language } from './language.js';
import type { LlmProvider } from './llm/provider.js';
import type { NegotiationRole, NegotiationStateStore } from './negotiation/state-store.js';

const REASONING_EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh'] as const;
const OWN_FIELDS = ['model', 'messages', 'stream'];
const ATTEMPTS = { min: 1, max: 10, default: 3 };

/** The model that the content layer calls. */
export interface LlmOptions {
  /** `openai` (the default) or `deepseek` for any OpenAI-compatible service, or a provider of your own. */
  readonly provider?: string | LlmProvider;
  /** The model's name. */
  readonly model?: string;
  /**
   * The service's URL, up to `/chat/completions`. Its only query may be Azure's `api-version`, with which the key is
   * sent as `api-key` too.
   */
  readonly baseUrl?: string;
  /** The service's key; any text for a service that needs none. */
  readonly apiKey?: string;
  /** The longest answer. By default the service's own limit. */
  readonly maxTokens?: number;
  /** The sampling temperature, from 0 to 2. By default the service's own. */
  readonly temperature?: number;
  /** Passed to models that reason. By default the service's own. */
  readonly reasoningEffort?: (typeof REASONING_EFFORTS)[number];
  /**
   * Fields to add to each request, such as `{ enable_thinking: false }`. A null removes one of ours. It may not hold
   * `model`, `messages` or `stream`.
   */
  readonly extraBody?: Readonly<Record<string, unknown>>;
  /** The deadline of one attempt, from the request to the answer's last byte. Default 60. */
  readonly timeoutSeconds?: number;
  /**
   * Attempts per step. Default 3, clamped to 1–10. A failed call, a refusal, and an answer that is cut short, not JSON
   * or off its schema are tried again; a verdict is not, nor is a 4xx other than 408, 409 and 429. A failed call first
   * waits as `Retry-After` asks, up to 30 s, or else for 0.1 to 3 s.
   */
  readonly maxAttempts?: number;
}

/** The `content` settings in camelCase, and the options that only code can give. An unknown one is refused. */
export interface A2atContentOptions {
  /**
   * A `.env` file that gives options as `A2AT_LANGUAGE`, `A2AT_LLM_BASE_URL` and so on. The options here win over it.
   * In the file, a `#` after a space starts a comment, `A2AT_LLM_EXTRA_BODY` is JSON,
   * `A2AT_NEGOTIATION_STATE_STORE_TYPE` may only be `in_memory`, and OpenAN's other keys are ignored.
   */
  readonly envPath?: string;
  /** The language of templates and prompts. Default `en-US`. */
  readonly language?: Language;
  /**
   * Whether local (`local_file`) or bundled (`classpath`) files come first for task, notification and authorization
   * templates, their slots and prompts, and the scenarios. Default `local_file` where a local folder is set, else
   * `classpath`. Either way, local negotiation templates and `negotiation-vocabulary/` come first, and the prompts for
   * negotiations are the bundled ones.
   */
  readonly promptSourceType?: 'classpath' | 'local_file';
  /**
   * The folder of your own `templates/`, `slots/`, `scenarios/` and `prompts/`. In their paths, letter case and `_` for
   * `-` do not matter. By default the folder of the `.env` file, to which a path in that file is relative.
   */
  readonly promptResourceLocalRootDir?: string;
  /** The longest text that is sent to a model. Default 16,384. */
  readonly inputTextMaxChars?: number;
  /**
   * An OpenAI-compatible service, which needs `model`, `baseUrl`, `apiKey` and the `openai` package; or your own
   * provider.
   */
  readonly llm?: LlmOptions | LlmProvider;
  /** This side's part in a stateful negotiation. Default `client`. */
  readonly role?: NegotiationRole;
  /** Holds stateful negotiations. By default they are kept in memory. */
  readonly negotiationStore?: NegotiationStateStore;
  /** The forward proxy on the way to the model. */
  readonly proxy?: ProxyOptions;
  /** Where warnings go. */
  readonly logger?: A2atLogger;
}

export interface LlmSettings extends Omit<LlmOptions, 'provider'> {
  readonly provider: LlmProvider | undefined;
  readonly proxy?: ForwardProxy;
  readonly timeoutSeconds: number;
  readonly maxAttempts: number;
}

export interface ContentSettings {
  readonly language: Language;
  readonly prefersLocal: boolean;
  readonly localRoot: string | undefined;
  readonly inputTextMaxChars: number;
  readonly role: NegotiationRole;
  readonly llm: LlmSettings;
  readonly logger: A2atLogger;
}

const OPTION_NAMES: Record<keyof A2atContentOptions, true> = {
  envPath: true,
  language: true,
  promptSourceType: true,
  promptResourceLocalRootDir: true,
  inputTextMaxChars: true,
  llm: true,
  role: true,
  negotiationStore: true,
  proxy: true,
  logger: true,
};
const LLM_OPTION_NAMES: Record<keyof LlmOptions, true> = {
  provider: true,
  model: true,
  baseUrl: true,
  apiKey: true,
  maxTokens: true,
  temperature: true,
  reasoningEffort: true,
  extraBody: true,
  timeoutSeconds: true,
  maxAttempts: true,
};

/** `llm.baseUrl` as a `.env` file spells it: `A2AT_LLM_BASE_URL`. */
export const envNameOf = (key: string) => `A2AT_${key.replace(/[A-Z]/g, '_$&').replace('.', '_').toUpperCase()}`;

export function contentSettings(options: A2atContentOptions): ContentSettings {
  const logger = options.logger ?? defaultLogger;
  const llm: LlmOptions = options.llm && 'complete' in options.llm ? { provider: options.llm } : (options.llm ?? {});
  refuseUnknown(options, OPTION_NAMES);
  refuseUnknown(llm, LLM_OPTION_NAMES, 'llm.');
  const reader = new SettingReader(options.envPath);

  const languageName = reader.text('language', options.language) ?? 'en-US';
  const language = LANGUAGES.find((known) => folded(known) === folded(languageName));
  if (!language) throw new NegotiationContentException('language', '(A2AT_LANGUAGE) must be zh-CN or en-US');

  reader.choice('negotiationStateStoreType', undefined, ['in_memory']);
  const givenRoot = reader.folder('promptResourceLocalRootDir', options.promptResourceLocalRootDir);
  const localRoot = givenRoot ?? reader.envFolder;
  const source = reader.choice('promptSourceType', options.promptSourceType, ['classpath', 'local_file']);
  if (source === 'local_file' && !localRoot) throw invalid('promptResourceLocalRootDir', 'be set for local_file');

  return {
    language,
    localRoot,
    prefersLocal: source ? source === 'local_file' : givenRoot !== undefined,
    inputTextMaxChars: reader.integer('inputTextMaxChars', options.inputTextMaxChars) ?? 16_384,
    role: reader.choice('role', options.role, ['client', 'server']) ?? 'client',
    llm: { ...llmSettings(llm, reader, logger), proxy: ForwardProxy.of(options.proxy) },
    logger,
  };
}

function refuseUnknown(options: object, known: object, prefix = ''): void {
  const [name] = Object.entries(options).find(([key, value]) => value != null && !Object.hasOwn(known, key)) ?? [];
  if (name === undefined) return;
  const message = `${prefix}${name} is no option; did you mean ${closest(name, Object.keys(known))}?`;
  throw new A2atError('config.invalid', message, { details: { key: prefix + name } });
}

function llmSettings(llm: LlmOptions, reader: SettingReader, logger: A2atLogger): LlmSettings {
  if (typeof llm.provider !== 'object') reader.choice('llm.provider', llm.provider, ['openai', 'deepseek']);
  const baseUrl = reader.text('llm.baseUrl', llm.baseUrl);
  if (baseUrl && !(URL.canParse(baseUrl) && /^https?:\/\/[^@?#]+(\?api-version=[\w.-]+)?$/i.test(baseUrl))) {
    throw invalid(
      'llm.baseUrl',
      'be an http or https URL with no credentials or fragment, and no query but api-version',
    );
  }
  const extraBody = reader.object('llm.extraBody', llm.extraBody);
  const ownField = OWN_FIELDS.find((field) => extraBody && field in extraBody);
  if (ownField) throw invalid('llm.extraBody', `not hold ${ownField}`);
  return {
    provider: typeof llm.provider === 'object' ? llm.provider : undefined,
    model: reader.text('llm.model', llm.model),
    baseUrl,
    apiKey: reader.text('llm.apiKey', llm.apiKey),
    maxTokens: reader.integer('llm.maxTokens', llm.maxTokens),
    temperature: reader.number('llm.temperature', llm.temperature, 0, 2),
    reasoningEffort: reader.choice('llm.reasoningEffort', llm.reasoningEffort, REASONING_EFFORTS),
    extraBody,
    timeoutSeconds: reader.number('llm.timeoutSeconds', llm.timeoutSeconds, 0.001, MAX_TIMEOUT_MS / 1000) ?? 60,
    maxAttempts: attemptLimit(reader.text('llm.maxAttempts', llm.maxAttempts), logger),
  };
}

function attemptLimit(written: string | undefined, logger: A2atLogger): number {
  const given = Number(written ?? ATTEMPTS.default);
  const used = Number.isInteger(given) ? Math.min(Math.max(given, ATTEMPTS.min), ATTEMPTS.max) : ATTEMPTS.default;
  if (used !== given) log(logger, 'warn', 'CONTENT_SETTING', { key: 'A2AT_LLM_MAX_ATTEMPTS', given: written, used });
  return used;
}

/** Takes each setting from its option, else from the `.env` file. An empty value counts as unset. */
class SettingReader {
  readonly envFolder: string | undefined;
  private readonly env: ReadonlyMap<string, string | undefined>;

  constructor(envPath: string | undefined) {
    this.envFolder = envPath ? dirname(resolve(envPath)) : undefined;
    this.env = envPath ? readEnvFile(envPath) : new Map();
  }

  text(key: string, option: string | number | undefined): string | undefined {
    return String(option ?? '').trim() || this.env.get(envNameOf(key))?.trim() || undefined;
  }

  choice<C extends string>(key: string, option: string | undefined, choices: readonly C[]): C | undefined {
    const text = this.text(key, option);
    const choice = choices.find((known) => folded(known) === folded(text ?? ''));
    if (text && !choice) throw invalid(key, `be ${choices.join(' or ')}, not ${JSON.stringify(text)}`);
    return choice;
  }

  number(key: string, option: number | undefined, min: number, max: number): number | undefined {
    const text = this.text(key, option);
    if (text === undefined) return undefined;
    if (Number(text) >= min && Number(text) <= max) return Number(text);
    throw invalid(key, `be a number from ${min} to ${max}, not ${JSON.stringify(text)}`);
  }

  integer(key: string, option: number | undefined): number | undefined {
    const value = this.number(key, option, 1, 2 ** 31);
    if (value !== undefined && !Number.isInteger(value)) throw invalid(key, `be an integer, not ${value}`);
    return value;
  }

  /** A line of the file holds it as JSON. */
  object(key: string, option: object | undefined): Readonly<Record<string, unknown>> | undefined {
    const text = this.text(key, undefined);
    const value = option ?? (text && parseDocument(text, envNameOf(key)));
    if (value === undefined || isRecord(value)) return value;
    throw invalid(key, 'be an object');
  }

  /** An option is relative to the working directory, and a line of the file to the file. */
  folder(key: string, option: string | undefined): string | undefined {
    // In double quotes, the `\n` of a Windows path has become a line end.
    const written = this.text(key, option)?.replaceAll('\n', '/n').replaceAll('\\', '/');
    if (!written) return undefined;
    const path = resolve(option?.trim() ? '.' : (this.envFolder ?? '.'), written);
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
    throw invalid(key, `name a folder, and there is none at ${path}`);
  }
}

function readEnvFile(path: string): Map<string, string | undefined> {
  // Node 20's parser joins an indented comment or a stray line to the next key, so it gets one line at a time.
  // It would also cut a value at a `#` inside a word, which OpenAN's readers keep.
  const entries = readTextFile(path)
    .split('\n')
    .flatMap((line) => Object.entries(parseEnv(line.trim().replace(/(?<=\S)#/g, '\0'))));
  return new Map(entries.map(([key, value]) => [key.trim().toUpperCase(), value?.replaceAll('\0', '#')]));
}

function invalid(key: string, rule: string): A2atError {
  return new A2atError('config.invalid', `${key} (${envNameOf(key)}) must ${rule}`, { details: { key } });
}
