import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError } from 'commander';
import { loadSettings } from '../../../../libs/config/src/index.js';
import { messageOf } from '../../../../libs/protocol/src/index.js';
import { evaluate } from './evaluate.js';

const command = new Command('npm run eval --')
  .description('Scores the model in A2AT_LLM_* on a folder of labelled cases.')
  .argument('[folder]', 'the case files (default: apps/rigs/eval/cases)')
  .option('--env <path>', 'a .env file of A2AT_* settings')
  .option('--min-score <percent>', 'exit with 1 below this share of passed cases', percent, 0)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse();
const { env, minScore } = command.opts<{ env?: string; minScore: number }>();
const folder = command.args[0] ?? fileURLToPath(new URL('../cases', import.meta.url));

try {
  const { content } = loadSettings({ configFile: false, env: process.env, options: { content: { envPath: env } } });
  const { passed, failed, unanswered } = await evaluate(folder, content, console.log);
  process.exitCode = unanswered > 0 || 100 * passed < minScore * (passed + failed) ? 1 : 0;
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 2;
}

function percent(text: string): number {
  if (Number(text) >= 0 && Number(text) <= 100) return Number(text);
  throw new InvalidArgumentError('Give a number from 0 to 100.');
}
