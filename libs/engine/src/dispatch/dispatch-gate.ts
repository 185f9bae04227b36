import { checkedOptions } from '../../../config/src/checked-options.js';
import { dispatchSection, isShortKey, SHORT_KEY_FIX } from '../../../config/src/sections/dispatch.js';
import type { OptionsOf, ValuesOf } from '../../../config/src/setting.js';
import { log, type A2atLogger } from '../../../platform/src/index.js';
import {
  A2atError,
  DispatchKey,
  isRecord,
  parseDocument,
  type Caller,
  type JsonObject,
} from '../../../protocol/src/index.js';
import { parseWorkflow, type Workflow } from '../../../workflow/src/index.js';
import type { BoundTask } from '../task-binding.js';
import { MemoryProofClaims, readProof, type ProofClaims } from './proof.js';

export type DispatchOptions = OptionsOf<typeof dispatchSection>;

/**
 * - `proven`: the message has a valid proof, so the center keeps the run's record.
 * - `listed`: its caller is one of `callers`.
 * - `open`: neither a key nor callers are set.
 */
export type DispatchTrust = 'proven' | 'listed' | 'open';

/** One message to the host, and how far its sender is trusted. */
export interface Dispatch {
  readonly trust: DispatchTrust | undefined;
  /** The workflow that the message chooses, or undefined where it chooses none. */
  workflow(load: (id: string) => Promise<Workflow>): Promise<Workflow | undefined>;
}

/** Decides what a message from OpenAN's orchestration center may ask of its host. */
export class DispatchGate {
  private constructor(
    private readonly settings: ValuesOf<typeof dispatchSection>,
    private readonly logger: A2atLogger,
    private readonly claims: ProofClaims,
  ) {}

  /** Returns undefined unless dispatch is enabled. */
  static of(options: DispatchOptions = {}, logger: A2atLogger, claims: ProofClaims = new MemoryProofClaims()) {
    const settings = checkedOptions(dispatchSection, options, []);
    if (!settings.enabled) return undefined;
    if (isShortKey(settings.key)) throw new A2atError('config.invalid', `dispatch.key is too short: ${SHORT_KEY_FIX}`);
    const gate = new DispatchGate(settings, logger, claims);
    if (gate.isOpen) {
      log(logger, 'warn', 'DISPATCH_OPEN', {
        problem: "Any caller may choose a workflow by its id, and gets the steps' outputs",
        fix: 'Set orchestration.dispatch.key or orchestration.dispatch.callers',
      });
    }
    return gate;
  }

  async admit(task: BoundTask): Promise<Dispatch> {
    const { metadata = {} } = task.message;
    const hasProof = DispatchKey.proof in metadata;
    const fault = hasProof ? await this.faultOfProof(task, metadata) : 'it has no proof';
    if (hasProof && fault) log(this.logger, 'warn', 'DISPATCH_PROOF_REFUSED', { taskId: task.id, reason: fault });
    const caller = nameOf(task.caller);
    const isListed = task.caller.id !== '' && this.settings.callers.includes(caller);
    const trust = !fault ? 'proven' : isListed ? 'listed' : this.isOpen ? 'open' : undefined;
    const refuse = (what: string) => {
      const reason = `The message may not ${what}: ${fault}, and its caller is not in orchestration.dispatch.callers`;
      log(this.logger, 'warn', 'DISPATCH_REFUSED', { taskId: task.id, caller, reason });
      return new A2atError('dispatch.refused', reason);
    };
    return {
      trust,
      async workflow(load) {
        const { [DispatchKey.snapshot]: snapshot, [DispatchKey.id]: id, [DispatchKey.revision]: revision } = metadata;
        if (snapshot === undefined && id === undefined) return undefined;
        if (!trust) throw refuse('choose a workflow');
        if (snapshot !== undefined && trust === 'open') throw refuse('bring its own workflow');
        if (id !== undefined && (typeof id !== 'string' || !id.trim())) throw invalid(`${DispatchKey.id} must be text`);
        const workflow = snapshot === undefined ? await load(id!) : parseSnapshot(snapshot, id);
        if (revision !== undefined && workflow.revision !== undefined && workflow.revision !== revision) {
          throw invalid(`The workflow ${JSON.stringify(workflow.id)} is not at the revision that the center chose`);
        }
        return workflow;
      },
    };
  }

  private get isOpen(): boolean {
    return !this.settings.key && this.settings.callers.length === 0;
  }

  private async faultOfProof(task: BoundTask, metadata: JsonObject): Promise<string | undefined> {
    const { key } = this.settings;
    if (!key) return 'the host has no orchestration.dispatch.key to check its proof with';
    const proof = readProof(key, task.text, metadata);
    if ('fault' in proof) return proof.fault;
    // The claim is held by the message, not by the replica, so a takeover of its task does not count as a second use.
    const holder = JSON.stringify([task.id, task.message.messageId]);
    return (await this.claims.claim(proof.id, holder)) ? undefined : 'its proof has been used before';
  }
}

/** An id is unique only within its tenant. */
const nameOf = ({ id, tenant }: Caller) => (tenant ? `${tenant}/${id}` : id);

function parseSnapshot(snapshot: unknown, id: string | undefined): Workflow {
  const source = "The center's snapshot";
  const document = typeof snapshot === 'string' ? parseDocument(snapshot, source) : undefined;
  if (!isRecord(document)) throw invalid(`${DispatchKey.snapshot} must be a PSOP as a JSON string`);
  const workflow = parseWorkflow(document, source);
  if (id === undefined || workflow.id === id) return workflow;
  throw invalid(`${source} is of ${JSON.stringify(workflow.id)}, and not of ${JSON.stringify(id)}`);
}

const invalid = (message: string) => new A2atError('dispatch.invalid', message);
