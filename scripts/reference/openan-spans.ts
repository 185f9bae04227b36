// OpenAN's names of spans and metrics, from the comment on each naming.
import { commentsIn } from './comments.js';
import { code, table } from './table.js';

export default () =>
  table(
    ['Our span', 'Is named', 'Gains the attributes', 'Metrics'],
    commentsIn('libs/platform/src/openan-telemetry.ts').flatMap(
      ({ tags: { span, attributes = '', metrics = '' }, line }) =>
        span ? [[code(`a2at.${line.split(':')[0]}`), span, attributes, metrics]] : [],
    ),
  );
