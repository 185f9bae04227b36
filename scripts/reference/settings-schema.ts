import { JVM_ONLY_KEYS, yamlName } from '../../libs/config/src/names.js';
import { describeType, Setting, type Section, type SettingType } from '../../libs/config/src/setting.js';
import { settingsTree } from '../../libs/config/src/tree.js';
import { BARE_URL, FLAGS } from '../../libs/config/src/values.js';

type Schema = Record<string, unknown>;

const SCALAR = ['string', 'number', 'boolean', 'null'];
const NUMBERS = { integer: String.raw`[+-]?\d+(\.0*)?`, number: String.raw`[+-]?(\d+\.?\d*|\.\d+)` };

/** The content of config/a2at.schema.json. Only the loader checks paths, rules across keys, and a quoted number's range. */
export function settingsSchema(): Schema {
  const root = sectionSchema({ a2at: settingsTree }, '#');
  // A Spring application.yml has other top-level keys.
  const others = { [`^(?!${anyCase('a2at')}(\\.|$))`]: {} };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'The settings of nestjs-a2at',
    ...root,
    patternProperties: { ...root.patternProperties, ...others },
  };
}

/** Other spellings and dotted keys are patterns, so that an editor accepts them and does not suggest them. */
function sectionSchema(section: Section, pointer: string, path = ''): Schema & { patternProperties: Schema } {
  const properties = Object.entries(section).map(([key, node]): [string, Schema] => {
    const at = `${pointer}/properties/${kebab(key)}`;
    return [kebab(key), node instanceof Setting ? settingSchema(node, at) : sectionSchema(node, at, `${path}${key}.`)];
  });
  const spellings = keysIn(section).map((key) => {
    const $ref = [pointer, ...kebab(key).split('.')].join('/properties/');
    return [spelled(key), { $ref }] as const;
  });
  const ignored = JVM_ONLY_KEYS.map((key) => `a2at.${key}`)
    .filter((key) => key.startsWith(path))
    .map((key) => [spelled(key.slice(path.length)), { description: 'For the Java starter; ignored here.' }] as const);
  return {
    type: ['object', 'null'],
    properties: Object.fromEntries(properties),
    patternProperties: Object.fromEntries<Schema>([...spellings, ...ignored]),
    additionalProperties: false,
  };
}

function settingSchema({ type, description, defaultValue }: Setting<unknown>, pointer: string): Schema {
  return { description, default: defaultValue, ...typeSchema(type, pointer) };
}

function typeSchema(type: SettingType, pointer: string): Schema {
  switch (type.kind) {
    case 'boolean':
      return {
        type: ['boolean', 'integer', 'string', 'null'],
        minimum: 0,
        maximum: 1,
        ...written(oneOf([...FLAGS.keys()]), 'true or false'),
      };
    case 'integer':
    case 'number': {
      const digits = String.raw`^\s*${NUMBERS[type.kind]}([eE][+-]?\d+)?\s*$`;
      return {
        type: [type.kind, 'string', 'null'],
        minimum: type.min,
        maximum: type.max,
        ...written(digits, describeType(type)),
      };
    }
    case 'choice':
      return {
        anyOf: [
          { enum: type.choices },
          { type: ['string', 'null'], ...written(oneOf(type.choices), describeType(type)) },
        ],
      };
    case 'pattern':
      return { type: SCALAR, ...written(sourceOf(type.pattern), type.expected) };
    case 'url':
      return {
        type: ['string', 'null'],
        ...written(sourceOf(BARE_URL), 'an http or https URL with no credentials, query or fragment'),
      };
    case 'list':
      return { type: ['array', ...SCALAR], items: typeSchema(type.of, pointer) };
    case 'map':
      return {
        type: ['object', 'string', 'null'],
        additionalProperties: sectionSchema(type.of, `${pointer}/additionalProperties`, '*.'),
      };
    case 'object':
      return { type: ['object', 'array', 'string', 'null'] };
    case 'function':
      return { type: 'null' };
    default:
      return { type: SCALAR };
  }
}

/** Text may also be blank, or hold a `${NAME}` placeholder. The message is for editors. */
const written = (pattern: string, expected: string) => ({
  pattern: String.raw`${pattern}|^\s*$|\$\{[\w.-]+[:}]`,
  patternErrorMessage: `Give ${expected}.`,
});

/** The dotted keys of a section's settings and sections, at any depth. */
function keysIn(section: Section): string[] {
  return Object.entries(section).flatMap(([key, node]) => [
    key,
    ...(node instanceof Setting ? [] : keysIn(node).map((inner) => `${key}.${inner}`)),
  ]);
}

const kebab = (key: string) => yamlName(key).slice('a2at.'.length);

/** Each word in lower case, capitals or with a capital, and with `-`, `_` or nothing between words. */
function spelled(key: string): string {
  const word = (text: string) => `(${anyCase(text[0]!)}${text.slice(1)}|${text.toUpperCase()})`;
  return `^${kebab(key).replace(/[a-z\d]+|[-.]/g, (part) => (part === '-' ? '[-_]?' : part === '.' ? '\\.' : word(part)))}$`;
}

const oneOf = (words: readonly string[]) =>
  String.raw`^\s*(${words.map((word) => anyCase(word).replace(/[-_]/g, '[-_]?').replace('+', '\\+')).join('|')})\s*$`;

// JSON Schema's patterns have no flags.
const anyCase = (text: string) =>
  text.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);

function sourceOf({ source, ignoreCase }: RegExp): string {
  if (!ignoreCase) return source;
  return source.replace(/\\.|\[[^\]]*\]|[a-z]/g, (part) =>
    part.length === 1 ? anyCase(part) : part.replace(/[a-z]-[a-z]/, (range) => range + range.toUpperCase()),
  );
}
