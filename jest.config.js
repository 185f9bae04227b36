import { swcOptions } from './scripts/swc-options.js';

export default {
  roots: ['libs', 'apps', 'test'],
  testMatch: ['**/*.spec.ts'],
  // These tests belong to the projects that the package test generates.
  testPathIgnorePatterns: ['/test/package/stock-files/'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^(\\.{1,2}/.*)\\.js$': '$1',
    // Nest's Fastify adapter require()s an ESM-only version, which Node can load and Jest cannot.
    '^path-to-regexp$': '<rootDir>/node_modules/path-to-regexp',
  },
  transform: { '\\.ts$': ['@swc/jest', swcOptions] },
  reporters: ['default', './test/spec-support/skip-reporter.js'],
  testSequencer: './test/spec-support/slowest-first.js',
  testTimeout: 60_000,
  maxWorkers: 2,
  // Jest keeps every ES module that a test file loaded.
  workerIdleMemoryLimit: '1500MB',
};
