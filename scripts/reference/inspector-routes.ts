// The inspector's JSON API, from the comment on each route.
import { commentsIn } from './comments.js';
import { code, table } from './table.js';

export default () =>
  table(
    ['Route', 'Gives or does'],
    commentsIn('libs/inspector/src/runs-api.ts').flatMap(({ text, line }) => {
      const [, read, action] = /^this\.(?:json\('GET', '(.+?)'|action\('(.+?)')/.exec(line) ?? [];
      return read || action ? [[code(read ? `GET api/${read}` : `POST api/run/${action}`), text]] : [];
    }),
  );
