import { choice, integer, number, object, path, pattern, seconds, secret, text } from '../setting.js';

export const REASONING_EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh'] as const;

// No key has a default here, since one would hide the value in the `.env` file.
export const contentSection = {
  envPath: path('A `.env` file of `A2AT_*` content settings. The keys here win over it.'),
  language: choice('The language of templates and prompts. Unset: `en-US`.', ['en-US', 'zh-CN']),
  promptSourceType: choice(
    'Whether bundled or local task resources come first. Unset: `local_file` where a local folder is set, else `classpath`.',
    ['classpath', 'local_file'],
  ),
  promptResourceLocalRootDir: path('The folder of local scenarios, templates, slots and prompts.'),
  inputTextMaxChars: integer('The longest text that is sent to a model. Unset: 16,384.'),
  role: choice("This side's part in a stateful negotiation. Unset: `client`.", ['client', 'server']),
  llm: {
    provider: choice('The kind of model service. For another, provide `LLM_PROVIDER`.', ['openai', 'deepseek']),
    model: text("The model's name."),
    baseUrl: pattern('An OpenAI-compatible service, up to `/chat/completions`.', {
      pattern: /^https?:\/\/[^@?#\s/]+(\/[^@?#]*)?(\?api-version=[\w.-]+)?$/i,
      expected: 'an http or https URL with no credentials or fragment, and no query but `api-version`',
      secret: true,
    }),
    apiKey: secret("The service's key; any text for a service that needs none."),
    maxTokens: integer("The longest answer. Unset: the service's own limit."),
    temperature: number("The sampling temperature. Unset: the service's own.", 0, 2),
    reasoningEffort: choice('Passed to models that reason.', REASONING_EFFORTS),
    extraBody: object<Readonly<Record<string, unknown>>>('Fields to add to each request. A null removes one.'),
    timeoutSeconds: seconds("The deadline of one attempt, up to the answer's last byte. Unset: 60."),
    maxAttempts: integer('Attempts per step, clamped to 1–10. Unset: 3.', Number.MIN_SAFE_INTEGER),
  },
};
