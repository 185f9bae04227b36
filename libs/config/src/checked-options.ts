import { closest } from 'fastest-levenshtein';
import { A2atError, isRecord } from '../../protocol/src/index.js';
import {
  describeType,
  isInRange,
  Setting,
  withDefaults,
  type OptionsOf,
  type Section,
  type SettingType,
  type ValuesOf,
} from './setting.js';

const KINDS: Partial<Record<SettingType['kind'], string>> = { boolean: 'true or false', list: 'a list' };

/**
 * Like `withDefaults`, for a program's options, which no boot has checked. Nothing is converted, and an unknown name is
 * refused unless it is among the `others` that only code can give.
 */
export function checkedOptions<S extends Section>(
  section: S,
  options: OptionsOf<S>,
  others: readonly string[],
): ValuesOf<S> {
  check(section, options, '', others);
  return withDefaults(section, options);
}

function check(section: Section, options: unknown, prefix: string, others: readonly string[] = []): void {
  if (!isRecord(options)) throw invalid(`${prefix.slice(0, -1) || 'The options'} must be an object`);
  for (const [name, value] of Object.entries(options)) {
    if (value == null || others.includes(name)) continue;
    const [key, node] = [prefix + name, section[name]];
    if (!node)
      throw invalid(`${key} is no option; did you mean ${closest(name, [...Object.keys(section), ...others])}?`);
    if (!(node instanceof Setting)) check(node, value, `${key}.`);
    else if (node.type.kind === 'map') {
      for (const [entry, own] of Object.entries(value)) check(node.type.of, own, `${key}.${entry}.`);
    } else if (!fits(node.type, value))
      throw invalid(`${key} must be ${KINDS[node.type.kind] ?? describeType(node.type)}`);
  }
}

function fits(type: SettingType, value: unknown): boolean {
  if (type.kind === 'boolean') return typeof value === 'boolean';
  if (type.kind === 'list') return Array.isArray(value);
  if (type.kind === 'choice') return type.choices.includes(value as string);
  if (type.kind !== 'integer' && type.kind !== 'number') return true;
  return isInRange(type, value);
}

const invalid = (message: string) => new A2atError('config.invalid', message);
