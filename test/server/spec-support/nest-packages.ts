// These packages are CommonJS and `require` Nest, which Jest cannot do for an ES module. So they are handed the real one.
import { createRequire } from 'node:module';
import { jest } from '@jest/globals';
import * as common from '@nestjs/common';
import * as core from '@nestjs/core';

jest.doMock('@nestjs/common', () => common);
jest.doMock('@nestjs/core', () => core);
const require = createRequire(import.meta.url);

export const { ClsGuard, ClsModule, ClsService } = require('nestjs-cls');
export const { Throttle, ThrottlerGuard, ThrottlerModule } = require('@nestjs/throttler');
