// The log tags of replicas and their database: each line whose doc comment has `@log`, followed by what it means.
import { commentsIn, sourcesOf } from './comments.js';
import { code, table } from './table.js';

export default () =>
  table(
    ['Tag', 'Meaning'],
    ['durable', 'engine']
      .flatMap(sourcesOf)
      .flatMap(commentsIn)
      .flatMap(({ tags: { log }, line }) => (log ? [[tagsIn(line), log]] : []))
      .sort(([a], [b]) => a!.localeCompare(b!, 'en')),
  );

function tagsIn(line: string): string {
  const tags = line.match(/(?<=')[A-Z]+(_[A-Z]+)+(?=')/g);
  if (!tags) throw new Error(`A @log must stand right above the line that names its tag, not above ${line}`);
  return tags.map(code).join(', ');
}
