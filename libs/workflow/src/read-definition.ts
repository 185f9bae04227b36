import { isRecord, messageOf, snapshot } from '../../protocol/src/index.js';
import {
  STEP_TYPES,
  TERMINAL_TARGETS,
  type BusinessInput,
  type StepType,
  type Subtask,
  type Workflow,
  type WorkflowEdge,
  type WorkflowProblem,
  type WorkflowStep,
} from './model.js';

export const MAX_STEPS = 20_000;
/** Subtasks, edges and `context_from` names together. */
export const MAX_ENTRIES = 200_000;

type Fields = ReadonlyMap<string, unknown>;

/** `context_from`, `contextFrom` and `Context-From` are one name. */
const fold = (name: string) => (/^[a-z]*$/.test(name) ? name : name.toLowerCase().replace(/[-_\s]/g, ''));
const TYPES = new Map(STEP_TYPES.map((type) => [fold(type), type]));
const TERMINALS = new Map(TERMINAL_TARGETS.map((target) => [fold(target), target]));

/** Turns outside data into the model, noting whatever has the wrong shape. How steps connect is checked elsewhere. */
export function readDefinition(document: unknown): { workflow: Workflow; problems: WorkflowProblem[] } {
  const reader = new DefinitionReader();
  return { workflow: reader.workflow(document), problems: reader.problems };
}

class DefinitionReader {
  readonly problems: WorkflowProblem[] = [];
  private stepName: string | undefined;
  private stepNames = new Set<string>();
  private entries = 0;

  workflow(document: unknown): Workflow {
    // A PSOP saved from the center's answer still has its envelope.
    const body = isRecord(document) && !('steps' in document) && isRecord(document.data) ? document.data : document;
    const fields = this.fields(body ?? {}, 'the workflow');
    const id = this.text(fields.get('id'), 'id').trim();
    const optional = (key: string) => this.text(fields.get(fold(key)), key).trim() || undefined;
    const head = {
      id,
      name: this.text(fields.get('name'), 'name').trim() || id,
      description: this.text(fields.get('description'), 'description'),
      workflowHost: optional('workflow_host'),
      revision: optional('revision'),
      executionReportingSource: optional('execution_reporting_source'),
    };
    return Object.freeze({ ...head, steps: Object.freeze(this.steps(fields.get('steps'))) });
  }

  private steps(value: unknown): WorkflowStep[] {
    if (!Array.isArray(value) || value.length === 0 || value.length > MAX_STEPS) {
      this.problem('steps', `must be a list of 1 to ${MAX_STEPS} steps`);
      return [];
    }
    const all = Array.from(value, (step, index) => this.fields(step, `steps[${index}]`));
    const names = all.map((fields, index) => this.text(fields.get('name'), `steps[${index}].name`).trim());
    this.stepNames = new Set(names);
    return all.map((fields, index) => this.step(fields, names[index]!, `steps[${index}]`));
  }

  private step(fields: Fields, name: string, path: string): WorkflowStep {
    this.stepName = name || undefined;
    const type = this.stepType(fields.get('steptype') ?? fields.get('type'), `${path}.type`);
    const layer = Number(this.text(fields.get('layer'), `${path}.layer`));
    if (!Number.isInteger(layer)) this.problem(`${path}.layer`, 'must be a whole number');
    const contextFrom = fields.get('contextfrom');
    return Object.freeze({
      name,
      type,
      subtasks: this.list(fields.get('subtasks'), `${path}.subtasks`, (item, at) => this.subtask(item, type, at)),
      next: this.list(fields.get('next'), `${path}.next`, (item, at) => this.edge(item, at)),
      layer,
      contextFrom:
        contextFrom == null || contextFrom === ''
          ? undefined
          : this.list(contextFrom, `${path}.context_from`, (item, at) => this.text(item, at).trim()),
    });
  }

  private stepType(value: unknown, path: string): StepType {
    const spelled = this.text(value, path).trim();
    const type = spelled ? TYPES.get(fold(spelled)) : 'AllSuccess';
    if (!type) this.problem(path, `unknown step type ${JSON.stringify(spelled)}; use ${STEP_TYPES.join(', ')}`);
    return type ?? 'SelfLoop';
  }

  private subtask(value: unknown, type: StepType, path: string): Subtask {
    const fields = this.fields(value, path);
    const agent = this.text(fields.get('agent'), `${path}.agent`).trim();
    if (!agent && type !== 'SelfLoop' && isRecord(value)) this.problem(`${path}.agent`, 'names no agent');
    return Object.freeze({
      agent,
      skill: this.text(fields.get('skill'), `${path}.skill`),
      description: this.text(fields.get('description'), `${path}.description`),
      input: this.input(fields.get('input'), `${path}.input`),
      ...(fold(this.text(fields.get('binding'), `${path}.binding`)) === 'role' && { binding: 'role' as const }),
    });
  }

  private input(value: unknown, path: string): BusinessInput | undefined {
    if (value == null) return undefined;
    const [entry, ...others] = isRecord(value) ? this.fields(value, path) : [['text', value] as const];
    const [key, content] = others.length === 0 && entry ? entry : [];
    if (key === 'text' && typeof content === 'string' && content.trim()) return Object.freeze({ text: content });
    try {
      if (key === 'data') return Object.freeze({ data: snapshot(content, 'data') });
      this.problem(path, 'must be text, or an object with exactly one of text (not blank) and data');
    } catch (error) {
      this.problem(path, messageOf(error));
    }
    return undefined;
  }

  private edge(value: unknown, path: string): WorkflowEdge {
    const isName = typeof value === 'string' || typeof value === 'number';
    const fields = this.fields(isName ? { step: value } : value, path);
    const target = this.text(fields.get('step'), `${path}.step`).trim();
    if (!target && (isName || isRecord(value))) this.problem(path, 'has a blank target');
    const condition = this.text(fields.get('condition'), `${path}.condition`);
    return Object.freeze({
      step: this.stepNames.has(target) ? target : (TERMINALS.get(fold(target)) ?? target),
      condition: condition.trim() ? condition : '',
    });
  }

  /** One item stands for a list of one. */
  private list<T>(value: unknown, path: string, read: (item: unknown, path: string) => T): readonly T[] {
    const items: unknown[] = Array.isArray(value) ? value : value == null ? [] : [value];
    const wasWithinLimit = this.entries <= MAX_ENTRIES;
    this.entries += items.length;
    if (this.entries > MAX_ENTRIES) {
      if (wasWithinLimit) this.problem(path, `passes the limit of ${MAX_ENTRIES} subtasks, edges and context names`);
      return [];
    }
    const list: T[] = [];
    for (let index = 0; index < items.length; index++) list.push(read(items[index], `${path}[${index}]`));
    return Object.freeze(list);
  }

  private fields(value: unknown, path: string): Fields {
    const fields = new Map<string, unknown>();
    if (!isRecord(value)) {
      this.problem(path, 'must be an object');
      return fields;
    }
    for (const key of Object.keys(value)) {
      const name = fold(key);
      if (value[key] == null) continue;
      if (fields.has(name)) this.problem(path, `gives ${JSON.stringify(key)} twice, in two spellings`);
      fields.set(name, value[key]);
    }
    return fields;
  }

  /** YAML reads an unquoted `1` or `true` as a number or a boolean. */
  private text(value: unknown, path: string): string {
    if (typeof value === 'string') return value;
    if (typeof value === 'number' || typeof value === 'boolean') return String(value);
    if (value != null) this.problem(path, 'must be text');
    return '';
  }

  private problem(path: string, message: string): void {
    this.problems.push({ path, step: this.stepName, message });
  }
}
