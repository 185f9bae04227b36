import { A2atError, isRecord } from '../../protocol/src/index.js';
import { entriesOf, type Fault, type Reader } from './entries.js';
import { object, withDefaults, type OptionsOf, type Section, type ValuesOf } from './setting.js';
import { checkedSection } from './values.js';

/** Reads a constructor's options. It throws at the first fault. */
export const optionsReader: Reader = {
  keys: 'exact',
  values: 'typed',
  nameOf: (key) => key,
  refuse(key, fault) {
    throw invalidOption(key, fault);
  },
};

/** A section's values from a program's options, which no boot has checked. `others` are those that only code can give. */
export function checkedOptions<S extends Section>(
  section: S,
  options: OptionsOf<S>,
  others: readonly string[],
): ValuesOf<S> {
  if (!isRecord(options)) throw invalidOption('The options', { expected: 'an object' });
  checkedSection(withOthers(section, others), options, optionsReader);
  return withDefaults(section, options);
}

/** Refuses an unknown name alone, for options whose values may also come from elsewhere. */
export function checkOptionNames(section: Section, options: object, others: readonly string[]): void {
  entriesOf(withOthers(section, others), options, optionsReader);
}

export function invalidOption(key: string, fault: Fault, name = key): A2atError {
  return new A2atError('config.invalid', `${name} ${problemOf(fault)}`, { details: { key } });
}

function problemOf(fault: Fault): string {
  if ('fix' in fault) return fault.fix;
  if ('meant' in fault) return `is no option; did you mean ${fault.meant}?`;
  return `must be ${fault.expected}${fault.given === undefined ? '' : `, not ${JSON.stringify(fault.given)}`}`;
}

const withOthers = (section: Section, others: readonly string[]): Section => ({
  ...section,
  ...Object.fromEntries(others.map((name) => [name, object('')])),
});
