import { choice, integer, number, path, seconds, secret, text, url } from '../setting.js';

export const contentSection = {
  envPath: path('A `.env` file of `A2AT_*` content settings. The keys here win over it.'),
  language: choice('The language of templates and prompts.', ['en-US', 'zh-CN']),
  promptSourceType: choice('Bundled resources, or those in a folder.', ['classpath', 'local_file']),
  promptResourceLocalRootDir: path('The folder of local resources.'),
  llm: {
    provider: text('The kind of model service.'),
    model: text("The model's name."),
    baseUrl: url('An OpenAI-compatible service.'),
    apiKey: secret("The service's key."),
    maxTokens: integer('The longest answer.'),
    temperature: number('The sampling temperature.', 0, 2),
    timeoutSeconds: seconds('The deadline of one call.'),
  },
};
