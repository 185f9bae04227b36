import { pattern } from '../setting.js';

export const storeSection = {
  url: pattern('The PostgreSQL database that replicas share. Without it, all is kept in memory.', {
    pattern: /^postgres(ql)?:\/\/\S+$/i,
    expected: 'a postgres:// URL',
    secret: true,
  }),
};
