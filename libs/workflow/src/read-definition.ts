import { isRecord, messageOf, snapshot } from '../../protocol/src/index.js';
import { FieldReader, type Fields } from './field-reader.js';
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
import { EDGE_KEYS, fold, STEP_KEYS, SUBTASK_KEYS, WORKFLOW_KEYS } from './psop-keys.js';
import { readPolicy } from './read-policy.js';

/** @limit The steps of one workflow. */
export const MAX_STEPS = 20_000;

const TYPES = new Map(STEP_TYPES.map((type) => [fold(type), type]));
const TERMINALS = new Map(TERMINAL_TARGETS.map((target) => [fold(target), target]));

interface Reading {
  readonly workflow: Workflow;
  readonly problems: readonly WorkflowProblem[];
  readonly warnings: readonly WorkflowProblem[];
}

/** Turns outside data into the model, noting whatever has the wrong shape. How steps connect is checked elsewhere. */
export function readDefinition(document: unknown): Reading {
  const reader = new DefinitionReader();
  return { workflow: reader.workflow(document), problems: reader.problems, warnings: reader.warnings };
}

class DefinitionReader extends FieldReader {
  private stepNames = new Set<string>();

  workflow(document: unknown): Workflow {
    // A PSOP saved from the center's answer still has its envelope.
    const body = isRecord(document) && !('steps' in document) && isRecord(document.data) ? document.data : document;
    const fields = this.fields(body ?? {}, 'the workflow');
    this.checkKeys(body, fields, WORKFLOW_KEYS, '');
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
    return all.map((fields, index) => this.step(value[index], fields, names[index]!, `steps[${index}]`));
  }

  private step(value: unknown, fields: Fields, name: string, path: string): WorkflowStep {
    this.stepName = name || undefined;
    this.checkKeys(value, fields, STEP_KEYS, path);
    const type = this.stepType(fields.get('steptype') ?? fields.get('type'), `${path}.type`);
    const layer = Number(this.text(fields.get('layer'), `${path}.layer`));
    if (!Number.isInteger(layer)) this.problem(`${path}.layer`, 'must be a whole number');
    const contextFrom = fields.get('contextfrom');
    const policy = fields.has('policy') ? readPolicy(this, fields.get('policy'), `${path}.policy`) : undefined;
    const needsAgent = type !== 'SelfLoop' && !policy?.forEach?.agentFrom;
    return Object.freeze({
      name,
      type,
      subtasks: this.list(fields.get('subtasks'), `${path}.subtasks`, (item, at) => this.subtask(item, needsAgent, at)),
      next: this.list(fields.get('next'), `${path}.next`, (item, at) => this.edge(item, at)),
      layer,
      contextFrom:
        contextFrom == null || contextFrom === ''
          ? undefined
          : this.list(contextFrom, `${path}.context_from`, (item, at) => this.text(item, at).trim()),
      ...(policy && { policy }),
    });
  }

  private stepType(value: unknown, path: string): StepType {
    const spelled = this.text(value, path).trim();
    const type = spelled ? TYPES.get(fold(spelled)) : 'AllSuccess';
    if (!type) this.problem(path, `unknown step type ${JSON.stringify(spelled)}; use ${STEP_TYPES.join(', ')}`);
    return type ?? 'SelfLoop';
  }

  private subtask(value: unknown, needsAgent: boolean, path: string): Subtask {
    const fields = this.checkedFields(value, SUBTASK_KEYS, path);
    const agent = this.text(fields.get('agent'), `${path}.agent`).trim();
    if (!agent && needsAgent && isRecord(value)) this.problem(`${path}.agent`, 'names no agent');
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
    const fields = this.checkedFields(isName ? { step: value } : value, EDGE_KEYS, path);
    const target = this.text(fields.get('step'), `${path}.step`).trim();
    if (!target && (isName || isRecord(value))) this.problem(path, 'has a blank target');
    const condition = this.text(fields.get('condition'), `${path}.condition`);
    const on = fold(this.text(fields.get('on'), `${path}.on`));
    if (!['', 'success', 'failure'].includes(on))
      this.problem(`${path}.on`, 'must be failure, or success (the default)');
    return Object.freeze({
      step: this.stepNames.has(target) ? target : (TERMINALS.get(fold(target)) ?? target),
      condition: condition.trim() ? condition : '',
      ...(on === 'failure' && { on: 'failure' as const }),
    });
  }
}
