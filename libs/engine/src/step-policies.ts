import { LRUCache } from 'lru-cache';
import { log, type A2atLogger } from '../../platform/src/index.js';
import { A2atError, isRecord, messageOf } from '../../protocol/src/index.js';
import { parsePolicies, warningsOf, withPolicies, type Workflow } from '../../workflow/src/index.js';

const MAX_REMEMBERED_WARNINGS = 1000;

const settingName = (id: string) => `a2at.workflow.policies[${JSON.stringify(id)}]`;

/** Checks the setting `workflow.policies`, as far as that can be done without the workflows. */
export function checkPolicySetting(setting: unknown = {}): ReadonlyMap<string, unknown> {
  if (!isRecord(setting))
    throw new A2atError('config.invalid', 'a2at.workflow.policies must be an object, by workflow id');
  try {
    for (const [id, policies] of Object.entries(setting)) parsePolicies(policies, settingName(id));
  } catch (error) {
    throw new A2atError('config.invalid', messageOf(error), { cause: error });
  }
  return new Map(Object.entries(setting));
}

/** Lays the configured policies, and then a run's own, over a workflow, and logs the keys that have no effect. */
export class StepPolicies {
  private readonly configured: ReadonlyMap<string, unknown>;
  /** The warnings that have been logged. A center's workflow is read again for each run, and would repeat them. */
  private readonly warned = new LRUCache<string, true>({ max: MAX_REMEMBERED_WARNINGS });

  constructor(
    setting: unknown,
    private readonly logger: A2atLogger,
  ) {
    this.configured = checkPolicySetting(setting ?? undefined);
  }

  applyTo(workflow: Workflow, ofRun?: unknown): Workflow {
    const { id, name } = workflow;
    for (const { path, step, message } of warningsOf(workflow)) {
      this.warnOnce(`${id || name} ${path}`, 'WORKFLOW_UNKNOWN_KEY', {
        workflow: id || name,
        step,
        path,
        problem: message,
      });
    }
    // A center's ids are not known at start-up, but the likeliest slip shows here: its editor displays the name.
    if (name !== id && this.configured.has(name) && !this.configured.has(id)) {
      const [key, fix] = [
        settingName(name),
        `it is not applied; use the workflow's id, ${JSON.stringify(id)}, and not its name`,
      ];
      this.warnOnce(key, 'CONFIG', { key, fix });
    }
    const configured = withPolicies(workflow, this.configured.get(id), settingName(id));
    return withPolicies(configured, ofRun, 'The option policies');
  }

  /** Checks the local workflows at start-up, so that a misspelt step or id shows then, and not in the first run. */
  checkLocal(workflows: readonly Workflow[]): void {
    for (const workflow of workflows) this.applyTo(workflow);
    for (const id of this.configured.keys()) {
      if (workflows.some((workflow) => workflow.id === id)) continue;
      log(this.logger, 'warn', 'CONFIG', { key: settingName(id), fix: 'no local workflow has this id' });
    }
  }

  private warnOnce(subject: string, event: string, fields: Parameters<typeof log>[3]): void {
    const key = subject.slice(0, 500);
    if (this.warned.has(key)) return;
    this.warned.set(key, true);
    log(this.logger, 'warn', event, fields);
  }
}
