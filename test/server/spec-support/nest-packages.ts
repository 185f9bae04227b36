// These packages are CommonJS and `require` Nest, which Jest cannot do for an ES module. So they are handed the real one.
import { createRequire } from 'node:module';
import { jest } from '@jest/globals';

const PARTS = [
  'common',
  'core',
  'core/injector/injector.js',
  'core/errors/exceptions/unknown-dependencies.exception.js',
];
for (const part of PARTS) {
  const loaded = await import(`@nestjs/${part}`);
  jest.doMock(`@nestjs/${part}`, () => loaded);
}
const require = createRequire(import.meta.url);

export const { ClsGuard, ClsModule, ClsService } = require('nestjs-cls');
export const { Throttle, ThrottlerGuard, ThrottlerModule } = require('@nestjs/throttler');
