import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';
import { noImportCircles } from './scripts/no-import-circles.js';

// A room imports only from the tiers before its own.
const tiers = [
  ['protocol'],
  ['platform'],
  ['config'],
  ['workflow', 'net', 'content'],
  ['agents', 'centers', 'server'],
  ['engine'],
  ['durable', 'inspector'],
  ['nest', 'testing'],
];
const tests = ['**/*.spec.ts', '**/spec-support/**', 'test/**'];

const deepNestImports = {
  regex: '^@nestjs/[^/]+/',
  message: "Only libs/nest/src/internals uses Nest's private parts, each under a named assumption.",
};
const expressValues = {
  regex: '^express$',
  allowTypeImports: true,
  message: 'An app on Fastify has no Express, so import only its types.',
};
const restrict = (patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });

const roomRules = tiers.flatMap((rooms, tier) =>
  rooms.flatMap((room) => {
    const forbidden = tiers
      .slice(tier)
      .flat()
      .filter((other) => other !== room);
    const patterns = [
      {
        regex: `^(\\.\\./)+(${[...forbidden, 'apps'].join('|')})/src/`,
        message: `${room} imports only from lower tiers.`,
      },
      { regex: '^(\\.\\./)+apps/', message: 'No room imports an app.' },
      expressValues,
    ];
    if (room !== 'nest') patterns.push({ regex: '^@nestjs/', message: 'Only libs/nest and apps import Nest.' });
    const rule = { files: [`libs/${room}/**/*.ts`], ignores: tests, rules: restrict(patterns) };
    if (room !== 'nest') return rule;
    const outsideInternals = [...tests, 'libs/nest/src/internals/**'];
    return [rule, { ...rule, ignores: outsideInternals, rules: restrict([...patterns, deepNestImports]) }];
  }),
);

export default defineConfig(
  { ignores: ['dist', '.compiled', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    plugins: { local: { rules: { 'no-import-circles': noImportCircles } } },
    rules: { 'local/no-import-circles': 'error' },
  },
  { files: ['libs/inspector/resources/*.js'], languageOptions: { globals: globals.browser } },
  {
    files: ['**/*.ts'],
    ignores: tests,
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
  { files: tests, extends: [ts.configs.recommended], languageOptions: { globals: globals.jest } },
  {
    files: ['**/*.ts'],
    rules: { '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }] },
  },
  { files: ['{apps,bench,scripts}/**'], ignores: tests, rules: restrict([deepNestImports]) },
  roomRules,
);
