// The vocabulary of the section tables.

export type SettingType =
  | { readonly kind: 'boolean' | 'text' | 'secret' | 'object' | 'function' }
  | { readonly kind: 'integer' | 'number'; readonly min: number; readonly max: number }
  | { readonly kind: 'choice'; readonly choices: readonly string[] }
  | { readonly kind: 'pattern'; readonly pattern: RegExp; readonly expected: string; readonly secret?: boolean }
  | { readonly kind: 'url' }
  | { readonly kind: 'path'; readonly mustExist: boolean; readonly orUrl?: boolean; readonly orObject?: boolean }
  | { readonly kind: 'list'; readonly of: SettingType }
  | { readonly kind: 'map'; readonly of: Section };

export class Setting<T> {
  constructor(
    readonly type: SettingType,
    readonly description: string,
    readonly defaultValue: T,
  ) {}

  /** The same setting with a default, so that it is never undefined. */
  or(defaultValue: NonNullable<T>): Setting<NonNullable<T>> {
    return new Setting(this.type, this.description, defaultValue);
  }
}

/** Settings and nested sections by camelCase key. */
export interface Section {
  readonly [key: string]: Setting<unknown> | Section;
}

/** A section's values once defaults are filled in. */
export type ValuesOf<S> = { readonly [K in keyof S]: S[K] extends Setting<infer T> ? T : ValuesOf<S[K]> };

/** A section's values as a program gives them. */
export type OptionsOf<S> = { readonly [K in keyof S]?: S[K] extends Setting<infer T> ? T : OptionsOf<S[K]> };

/** A rule across keys: the key at fault, relative to the section, and how to fix it. */
export interface Conflict {
  readonly key: string;
  readonly fix: string;
}

/** Node's timers hold no longer wait. */
const MAX_SECONDS = 2_147_483;

const optional = <T>(type: SettingType, description: string) =>
  new Setting<T | undefined>(type, description, undefined);

export const boolean = (description: string) => optional<boolean>({ kind: 'boolean' }, description);
export const text = (description: string) => optional<string>({ kind: 'text' }, description);
export const secret = (description: string) => optional<string>({ kind: 'secret' }, description);
/** An http or https URL with no credentials, query or fragment. */
export const url = (description: string) => optional<string>({ kind: 'url' }, description);

export const integer = (description: string, min = 1, max = Number.MAX_SAFE_INTEGER) =>
  optional<number>({ kind: 'integer', min, max }, description);
export const number = (description: string, min: number, max: number) =>
  optional<number>({ kind: 'number', min, max }, description);
/** A wait that may have a fraction. Pass a `min` of 0 where 0 turns it off. */
export const seconds = (description: string, min = 0.001) => number(description, min, MAX_SECONDS);

/** Any letter case is accepted, and the value comes out as it is spelled here. */
export const choice = <const C extends string>(description: string, choices: readonly C[]) =>
  optional<C>({ kind: 'choice', choices }, description);
export const pattern = (description: string, rule: { pattern: RegExp; expected: string; secret?: boolean }) =>
  optional<string>({ kind: 'pattern', ...rule }, description);

/** A file or folder, relative to the working directory or `classpath:`. It comes out absolute. */
export const path = (description: string, { mustExist = true } = {}) =>
  optional<string>({ kind: 'path', mustExist }, description);
/** A path, or the file's content in place. */
export const pathOrObject = <T extends object>(description: string) =>
  optional<string | T>({ kind: 'path', mustExist: true, orObject: true }, description);
export const locations = (description: string) =>
  optional<readonly string[]>({ kind: 'list', of: { kind: 'path', mustExist: true, orUrl: true } }, description).or([]);
export const texts = (description: string) =>
  optional<readonly string[]>({ kind: 'list', of: { kind: 'text' } }, description).or([]);

/** Sections by a name of the user's. An entry holds only the keys that were given. */
export const map = <S extends Section>(description: string, of: S) =>
  optional<Readonly<Record<string, OptionsOf<S>>>>({ kind: 'map', of }, description).or({});
/** Passed on unchecked, and never shown. */
export const object = <T extends object>(description: string) => optional<T>({ kind: 'object' }, description);
/** Given in code only. */
export const callback = <F extends (...args: never[]) => unknown>(description: string) =>
  optional<F>({ kind: 'function' }, description);

/** The section's values: those given, and the defaults for the rest. Nothing is checked. */
export function withDefaults<S extends Section>(section: S, options: OptionsOf<S> = {}): ValuesOf<S> {
  const given = options as Record<string, unknown>;
  const entries = Object.entries(section).map(([key, node]) => [
    key,
    node instanceof Setting ? (given[key] ?? node.defaultValue) : withDefaults(node, given[key] ?? {}),
  ]);
  return Object.fromEntries(entries) as ValuesOf<S>;
}

/** Every setting of a section, by dotted camelCase key. */
export function settingsOf(section: Section, prefix = ''): [key: string, setting: Setting<unknown>][] {
  return Object.entries(section).flatMap(([name, node]) =>
    node instanceof Setting ? [[prefix + name, node] as const] : settingsOf(node, `${prefix}${name}.`),
  );
}

export function describeType(type: SettingType): string {
  if (type.kind === 'choice') return `one of ${type.choices.join(', ')}`;
  if (type.kind !== 'integer' && type.kind !== 'number') return type.kind;
  const upTo = type.max === Number.MAX_SAFE_INTEGER ? '' : ` to ${type.max}`;
  const from = type.min === Number.MIN_SAFE_INTEGER ? '' : ` from ${type.min}`;
  return `${type.kind === 'integer' ? 'an integer' : 'a number'}${from}${upTo}`;
}
