import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { isNode, parseDocument as parseYaml } from 'yaml';
import { parseCredentials } from '../../../../libs/agents/src/credentials/credentials-file.js';
import { loadSettings } from '../../../../libs/config/src/index.js';
import { checkPolicySetting } from '../../../../libs/engine/src/step-policies.js';
import { readDocumentFile, readTextFile } from '../../../../libs/platform/src/index.js';
import {
  A2atError,
  isRecord,
  normaliseAgentCard,
  parseAgentCards,
  parseDocuments,
  respell,
} from '../../../../libs/protocol/src/index.js';
import { parseWorkflow, warningsOf, type WorkflowProblem } from '../../../../libs/workflow/src/index.js';
import type { Session } from '../session.js';
import { encryptionKeyOf } from '../settings.js';

type Kind = 'workflow' | 'card' | 'own-card' | 'config' | 'credentials';

interface Problem {
  readonly code: string;
  readonly message: string;
  readonly line?: number;
  /** A path into the file, or a setting's key. */
  readonly place?: string;
}

interface Verdict {
  readonly file: string;
  readonly valid: boolean;
  readonly kind?: Kind;
  readonly summary?: string;
  readonly problems: readonly Problem[];
  readonly warnings?: readonly Problem[];
}

export function validate(session: Session, files: readonly string[], options: { readonly as?: Kind }): boolean {
  const verdicts = files.map((file) => verdictOf(session, file, options.as));
  for (const verdict of verdicts) {
    const { file, valid, summary, problems, warnings = [] } = verdict;
    session.emit(verdict);
    if (valid) session.print(`ok    ${file}: ${summary}`);
    const describe = ({ line, place, message }: Problem) =>
      `${file}${line ? `:${line}` : ''}: ${place ? `${place}: ` : ''}${message}`;
    for (const problem of problems) session.print(`FAIL  ${describe(problem)}`);
    for (const warning of warnings) session.print(`warn  ${describe(warning)}`);
  }
  return verdicts.every(({ valid }) => valid);
}

function verdictOf(session: Session, file: string, kind: Kind | undefined): Verdict {
  let text = '';
  try {
    text = readTextFile(file);
    kind ??= kindOf(parseDocuments(text, file));
    const summary = CHECKS[kind](file, text, session);
    const unknownKeys = kind === 'workflow' ? warningsOf(parseWorkflow(text, file)) : [];
    const warnings = unknownKeys.length > 0 ? placed('workflow.unknown_key', unknownKeys, text) : undefined;
    return { file, kind, valid: true, summary, problems: [], warnings };
  } catch (error) {
    if (!A2atError.is(error)) throw error;
    return { file, kind, valid: false, problems: problemsOf(error, file, text) };
  }
}

const count = (size: number, noun: string) => `${size} ${noun}${size === 1 ? '' : 's'}`;

const CHECKS: Record<Kind, (file: string, text: string, session: Session) => string> = {
  workflow(file, text) {
    const { name, steps } = parseWorkflow(text, file);
    return `workflow ${JSON.stringify(name)} with ${count(steps.length, 'step')}`;
  },
  card(file, text) {
    const names = parseAgentCards(text, file).map(({ name }) => JSON.stringify(name));
    const repeated = names.find((name, index) => names.indexOf(name) !== index);
    if (names.length === 0) throw new A2atError('card.invalid', 'holds no card');
    if (repeated) throw new A2atError('card.invalid', `holds two cards named ${repeated}`);
    return `${count(names.length, 'card')}: ${names.join(', ')}`;
  },
  'own-card'(file, text) {
    normaliseAgentCard(text, file);
    return 'a card for server.agent-card';
  },
  config(file, _text, { terminal, logger }) {
    checkPolicySetting(loadSettings({ configFile: file, env: terminal.env, logger }).workflow.policies);
    return 'settings';
  },
  credentials(file, text, session) {
    const key = text.includes('enc:') ? encryptionKeyOf(session) : '';
    const { size } = parseCredentials(readDocumentFile(file, { keepSpelling: true }), file, key ?? '');
    return `credentials for ${count(size, 'agent')}`;
  },
};

const CARD_KEYS = ['agentCards', 'supportedInterfaces', 'capabilities', 'skills'];

function kindOf(documents: readonly unknown[]): Kind {
  const roots = documents.flat().filter(isRecord);
  const has = (...keys: string[]) =>
    roots
      .flatMap((root) => [root, root.data, root.agents].flat())
      .some((part) => keys.some((key) => key in respell(part, keys)));
  if (roots.some((root) => Object.keys(root).some((key) => /^a2at?(\.|$)/i.test(key)))) return 'config';
  if (has('steps')) return 'workflow';
  if (has(...CARD_KEYS)) return 'card';
  if (/"(login[-_]?url|client[-_]?secret|api[-_]?key|password)":/i.test(JSON.stringify(documents)))
    return 'credentials';
  const problem =
    documents.length === 0 ? 'is empty' : 'is no workflow, card, settings or credentials file; say which with --as';
  throw new A2atError('cli.unknown_file', problem);
}

const OWN_CARD_HINT = ". If it is the app's own card, which may be partial, give --as own-card";

function problemsOf({ code, message, details }: A2atError, file: string, text: string): Problem[] {
  if (code === 'workflow.invalid' && details.problems) {
    return placed(code, details.problems as unknown as WorkflowProblem[], text);
  }
  if (code === 'config.invalid' && details.problems) {
    return (details.problems as unknown as { key: string; source: string; fix: string }[]).map(
      ({ key, source, fix }) => ({
        code,
        message: fix,
        place: source === file ? key : `${key} (from ${source})`,
      }),
    );
  }
  const cause = message.startsWith(file) ? message.slice(file.length).replace(/^:? /, '') : message;
  const hint = /has no (capabilities|supportedInterfaces)/.test(cause) ? OWN_CARD_HINT : '';
  return [{ code, message: cause + hint, line: typeof details.line === 'number' ? details.line : undefined }];
}

function placed(code: string, problems: readonly WorkflowProblem[], text: string): Problem[] {
  const lineOf = lineFinder(text);
  return problems.map(({ path, step, message }) => ({
    code,
    message,
    line: lineOf(path),
    place: step === undefined ? path : `step ${JSON.stringify(step)} (${path})`,
  }));
}

/** The line of a path such as `steps[2].next[0]`, or of the nearest part of it that the text has. */
function lineFinder(text: string): (path: string) => number | undefined {
  const json = /^\s*[{/]/.test(text) ? parseTree(text) : undefined;
  const yaml = json ? undefined : parseYaml(text, { logLevel: 'silent' });
  const offsetOf = (keys: (string | number)[]): number | undefined => {
    if (keys.length === 0) return undefined;
    const node = yaml?.getIn(keys, true);
    const offset = json ? findNodeAtLocation(json, [...keys])?.offset : isNode(node) ? node.range?.[0] : undefined;
    return offset ?? offsetOf(keys.slice(0, -1));
  };
  return (path) => {
    const offset = offsetOf((path.match(/\w+/g) ?? []).map((key) => (/^\d+$/.test(key) ? Number(key) : key)));
    return offset === undefined ? undefined : text.slice(0, offset).split('\n').length;
  };
}
