import { KEYS_BY_KIND } from '../../libs/agents/src/credentials/entry-keys.js';
import { code, table } from './table.js';

const HEADINGS = { oauth: 'OAuth2', key: 'An API key', basic: 'Basic', login: 'Any other login' };

export default () =>
  Object.entries(HEADINGS)
    .map(([kind, heading]) => {
      const keys = Object.entries(KEYS_BY_KIND[kind as keyof typeof HEADINGS]);
      const rows = keys.map(([key, meaning]) => [code(key), meaning]);
      return `## ${heading}\n\n${table(['Key', 'Meaning'], rows)}`;
    })
    .join('\n\n');
