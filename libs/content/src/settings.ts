import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { checkOptionNames, invalidOption, optionsReader } from '../../config/src/checked-options.js';
import type { Fault, Reader } from '../../config/src/entries.js';
import { contentSection, type REASONING_EFFORTS } from '../../config/src/sections/content.js';
import { choice, number, settingsOf, text, withDefaults, type ValuesOf } from '../../config/src/setting.js';
import { checkedValue, isSet, setAt } from '../../config/src/values.js';
import {
  defaultLogger,
  ForwardProxy,
  log,
  MAX_TIMEOUT_MS,
  readTextFile,
  type A2atLogger,
  type ProxyOptions,
} from '../../platform/src/index.js';
import { isRecord, parseDocument } from '../../protocol/src/index.js';
import { NegotiationContentException } from './errors.js';
import { folded, LANGUAGES, type Language } from './language.js';
import type { LlmProvider } from './llm/provider.js';
import type { NegotiationRole, NegotiationStateStore } from './negotiation/state-store.js';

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

const { envPath: _, ...fileSettings } = contentSection;

/** The `content` settings, as the options and the `.env` file give them. Those that are plain text here are judged below. */
const TABLE = {
  ...fileSettings,
  language: text(''),
  promptResourceLocalRootDir: text(''),
  negotiationStateStoreType: choice('', ['in_memory']),
  llm: {
    ...contentSection.llm,
    apiKey: text(''),
    maxAttempts: text(''),
    timeoutSeconds: number('', 0.001, MAX_TIMEOUT_MS / 1000),
  },
};
const CODE_OPTIONS = ['envPath', 'negotiationStore', 'proxy', 'logger'];

type Values = ValuesOf<typeof TABLE>;

/** `llm.baseUrl` as a `.env` file spells it: `A2AT_LLM_BASE_URL`. */
export const envNameOf = (key: string) => `A2AT_${key.replace(/[A-Z]/g, '_$&').replace('.', '_').toUpperCase()}`;

export function contentSettings(options: A2atContentOptions): ContentSettings {
  const { envPath } = options;
  const logger = options.logger ?? defaultLogger;
  const llm: LlmOptions = options.llm && 'complete' in options.llm ? { provider: options.llm } : (options.llm ?? {});
  const provider = typeof llm.provider === 'object' ? llm.provider : undefined;
  checkOptionNames(TABLE, { ...options, llm }, CODE_OPTIONS);
  const optionOf = (key: string): unknown => {
    if (key === 'llm.provider' && provider) return 'openai';
    return key.startsWith('llm.') ? Reflect.get(llm, key.slice('llm.'.length)) : Reflect.get(options, key);
  };
  const values = valuesOf(optionOf, envPath ? readEnvFile(envPath) : new Map());

  const language = LANGUAGES.find((known) => folded(known) === folded(values.language ?? 'en-US'));
  if (!language) throw new NegotiationContentException('language', '(A2AT_LANGUAGE) must be zh-CN or en-US');

  // An option is relative to the working directory, and a line of the file to the file.
  const envFolder = envPath ? dirname(resolve(envPath)) : undefined;
  const base = isSet(options.promptResourceLocalRootDir) ? '.' : (envFolder ?? '.');
  const givenRoot = values.promptResourceLocalRootDir && rootAt(base, values.promptResourceLocalRootDir);
  const localRoot = givenRoot ?? envFolder;
  const source = values.promptSourceType;
  if (source === 'local_file' && !localRoot)
    throw invalid('promptResourceLocalRootDir', { expected: 'set for local_file' });

  return {
    language,
    localRoot,
    prefersLocal: source ? source === 'local_file' : givenRoot !== undefined,
    inputTextMaxChars: values.inputTextMaxChars ?? 16_384,
    role: values.role ?? 'client',
    llm: { ...llmSettings(values.llm, logger), provider, proxy: ForwardProxy.of(options.proxy) },
    logger,
  };
}

/** JavaScript callers give a `URL` for an address, or a file's `Buffer` for a key. */
const asWritten = (option: unknown) => (option instanceof URL || Buffer.isBuffer(option) ? String(option) : option);

/** Takes each setting from its option, else from the `.env` file. */
function valuesOf(optionOf: (key: string) => unknown, env: ReadonlyMap<string, string | undefined>): Values {
  const refuse = (key: string, fault: Fault) => {
    throw invalid(key, fault);
  };
  const reader: Reader = { ...optionsReader, values: 'written', refuse };
  const values = {};
  for (const [key, { type }] of settingsOf(TABLE)) {
    const option = asWritten(optionOf(key));
    const given = [option, env.get(envNameOf(key))].find(isSet);
    if (given === undefined) continue;
    // The parser's own error says where the JSON is broken.
    const value = type.kind === 'object' && !isSet(option) ? parseDocument(given as string, envNameOf(key)) : given;
    setAt(values, key, checkedValue(type, value, key, reader));
  }
  return withDefaults(TABLE, values);
}

function llmSettings(llm: Values['llm'], logger: A2atLogger): Omit<LlmSettings, 'provider'> {
  const { baseUrl, extraBody } = llm;
  if (baseUrl && !URL.canParse(baseUrl)) throw invalid('llm.baseUrl', { expected: 'a URL with a valid host and port' });
  if (extraBody && !isRecord(extraBody)) throw invalid('llm.extraBody', { expected: 'an object' });
  const ownField = OWN_FIELDS.find((field) => extraBody && field in extraBody);
  if (ownField) throw invalid('llm.extraBody', { fix: `must not hold ${ownField}` });
  return { ...llm, timeoutSeconds: llm.timeoutSeconds ?? 60, maxAttempts: attemptLimit(llm.maxAttempts, logger) };
}

function attemptLimit(written: string | undefined, logger: A2atLogger): number {
  const given = Number(written ?? ATTEMPTS.default);
  const used = Number.isInteger(given) ? Math.min(Math.max(given, ATTEMPTS.min), ATTEMPTS.max) : ATTEMPTS.default;
  if (used !== given) log(logger, 'warn', 'CONTENT_SETTING', { key: 'A2AT_LLM_MAX_ATTEMPTS', given: written, used });
  return used;
}

function rootAt(base: string, written: string): string {
  // In double quotes, the `\n` of a Windows path has become a line end.
  const path = resolve(base, written.replaceAll('\n', '/n').replaceAll('\\', '/'));
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw invalid('promptResourceLocalRootDir', { fix: `must name a folder, and there is none at ${path}` });
}

function readEnvFile(path: string): Map<string, string | undefined> {
  // Node 20's parser joins an indented comment or a stray line to the next key, so it gets one line at a time.
  // It would also cut a value at a `#` inside a word, which OpenAN's readers keep.
  const entries = readTextFile(path)
    .split('\n')
    .flatMap((line) => Object.entries(parseEnv(line.trim().replace(/(?<=\S)#/g, '\0'))));
  return new Map(entries.map(([key, value]) => [key.trim().toUpperCase(), value?.replaceAll('\0', '#')]));
}

const invalid = (key: string, fault: Fault) => invalidOption(key, fault, `${key} (${envNameOf(key)})`);
