import { isRecord } from '../../protocol/src/index.js';
import type { FieldReader } from './field-reader.js';
import type { ForEachPolicy, RetryPolicy, StepPolicy } from './model.js';
import { fold, FOR_EACH_KEYS, POLICY_KEYS, RETRY_KEYS } from './psop-keys.js';

/** The result has only the parts that were given, so that one policy can be laid over another. */
export function readPolicy(reader: FieldReader, value: unknown, path: string): StepPolicy {
  const fields = reader.checkedFields(value, POLICY_KEYS, path);
  for (const [key, part] of isRecord(value) ? Object.entries(value) : []) {
    // A bare `for_each:` would run the subtasks once, with no item.
    if (part === null && ['foreach', 'retry'].includes(fold(key))) {
      reader.problem(`${path}.${key}`, 'is empty; write {} for the defaults');
    }
  }
  const timeout = POLICY_KEYS.keys.timeout_seconds;
  const timeoutSeconds = reader.number(fields.get('timeoutseconds'), timeout, `${path}.timeout_seconds`);
  const undo = reader.flag(fields.get('undo'), `${path}.undo`);
  return Object.freeze({
    ...(fields.has('foreach') && { forEach: readForEach(reader, fields.get('foreach'), `${path}.for_each`) }),
    ...(fields.has('retry') && { retry: readRetry(reader, fields.get('retry'), `${path}.retry`) }),
    ...(timeoutSeconds !== undefined && { timeoutSeconds }),
    ...(undo !== undefined && { undo }),
  });
}

function readForEach(reader: FieldReader, value: unknown, path: string): ForEachPolicy {
  const fields = reader.checkedFields(value, FOR_EACH_KEYS, path);
  const { keys } = FOR_EACH_KEYS;
  const count = (key: 'concurrency' | 'max_failures') =>
    reader.number(fields.get(fold(key)), keys[key], `${path}.${key}`) ?? keys[key].default;
  const agentFrom = reader.text(fields.get('agentfrom'), `${path}.agent_from`).trim();
  return Object.freeze({
    concurrency: count('concurrency'),
    maxFailures: count('max_failures'),
    ...(agentFrom && { agentFrom }),
  });
}

function readRetry(reader: FieldReader, value: unknown, path: string): RetryPolicy {
  const fields = reader.checkedFields(value, RETRY_KEYS, path);
  const { keys } = RETRY_KEYS;
  const given = (key: Exclude<keyof typeof keys, 'on'>) =>
    reader.number(fields.get(fold(key)), keys[key], `${path}.${key}`);
  const attempts = given('attempts') ?? keys.attempts.default;
  const [first, longest] = [given('delay_seconds'), given('max_delay_seconds')];
  const delaySeconds = first ?? Math.min(keys.delay_seconds.default, longest ?? Infinity);
  const maxDelaySeconds = longest ?? Math.max(keys.max_delay_seconds.default, delaySeconds);
  if (maxDelaySeconds < delaySeconds) reader.problem(`${path}.max_delay_seconds`, 'is less than delay_seconds');
  const on = reader.list(fields.get('on'), `${path}.on`, (item, at) => {
    const code = typeof item === 'string' || typeof item === 'number' ? String(item).trim() : '';
    if (!code || /[,*]/.test(code)) reader.problem(at, 'must be one whole code, such as cell.locked');
    return code;
  });
  return Object.freeze({ attempts, delaySeconds, maxDelaySeconds, on });
}
