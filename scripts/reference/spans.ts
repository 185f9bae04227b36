// The spans, from the comment on each operation.
import { commentsIn } from './comments.js';
import { code, table } from './table.js';

export default () =>
  table(
    ['Span', 'Covers', 'Labels', 'On the span only'],
    commentsIn('libs/platform/src/telemetry.ts').flatMap(({ text, tags: { labels, attributes = '' }, line }) =>
      labels ? [[code(`a2at.${line.split(':')[0]}`), text, labels, attributes]] : [],
    ),
  );
