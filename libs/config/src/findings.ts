import type { Fault, Reader } from './entries.js';
import { JVM_ONLY_KEYS, relaxed, yamlName } from './names.js';

export interface Problem {
  /** As YAML spells it. */
  readonly key: string;
  readonly source: string;
  readonly fix: string;
}

export interface Findings {
  readonly problems: Problem[];
  readonly warnings: Problem[];
}

/** Reads a source of the settings. It gathers every fault, so that one boot shows them all. */
export function settingsReader(source: string, findings: Findings): Reader {
  const refuse = (key: string, fault: Fault) => {
    if (JVM_ONLY_KEYS.some((ignored) => relaxed(yamlName(ignored)) === relaxed(key))) {
      findings.warnings.push({ key, source, fix: 'it applies only to the Java starter, and is ignored' });
    } else findings.problems.push({ key, source, fix: fixOf(fault) });
  };
  return { keys: 'relaxed', values: 'written', nameOf: yamlName, refuse };
}

function fixOf(fault: Fault): string {
  if ('fix' in fault) return fault.fix;
  if ('meant' in fault) return `there is no such key; did you mean ${fault.meant}?`;
  return `give ${fault.expected}${fault.given === undefined ? '' : `, not ${JSON.stringify(fault.given)}`}`;
}
