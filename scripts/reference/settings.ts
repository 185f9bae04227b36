import { envNames, springNames, yamlName } from '../../libs/config/src/names.js';
import { describeType, Setting, settingsOf, type Section, type SettingType } from '../../libs/config/src/setting.js';
import { settingsTree } from '../../libs/config/src/tree.js';
import { code, table } from './table.js';

const spelled = (key: string) => yamlName(key).slice('a2at.'.length);

export default () =>
  Object.entries(settingsTree)
    .map(([name, section]) => sectionTable(name, section))
    .join('\n\n');

function sectionTable(name: string, section: Section): string {
  const rows = settingsOf(section).map(([key, { type, description, defaultValue }]) => {
    const otherNames = [...envNames(`${name}.${key}`).slice(1), ...springNames(`${name}.${key}`)].map(
      (other) => `\`${other}\``,
    );
    const meaning = otherNames.length > 0 ? `${description} Also ${otherNames.join(', ')}.` : description;
    const shownDefault =
      defaultValue === undefined || typeof defaultValue === 'object' ? '' : `\`${scalar(defaultValue)}\``;
    return [code(spelled(key)), typeName(type), shownDefault, meaning];
  });
  return `### ${spelled(name)}\n\n${table(['Key', 'Value', 'Default', 'Meaning'], rows)}`;
}

function typeName(type: SettingType): string {
  if (type.kind === 'pattern') return type.expected;
  if (type.kind === 'function') return 'a function, in code';
  if (type.kind === 'map')
    return `by name: ${settingsOf(type.of)
      .map(([key]) => `\`${spelled(key)}\``)
      .join(', ')}`;
  return describeType(type).replace(/^an? /, '').replace(' to 2147483', '');
}

export function referenceYaml(): string {
  const head = [
    '# yaml-language-server: $schema=./a2at.schema.json',
    '# Every setting, with its default. Written by `npm run docs`; see docs/reference/configuration.md.',
    'a2at:',
  ];
  return `${[...head, ...yamlLines(settingsTree, '  ')].join('\n')}\n`;
}

function yamlLines(section: Section, indent: string): string[] {
  return Object.entries(section).flatMap(([key, node]) => {
    if (!(node instanceof Setting)) return [`${indent}${spelled(key)}:`, ...yamlLines(node, `${indent}  `)];
    if (node.type.kind === 'function') return [];
    const value = node.defaultValue === undefined ? '' : ` ${scalar(node.defaultValue)}`;
    return [`${indent}# ${node.description}`, `${indent}${spelled(key)}:${value}`];
  });
}

const scalar = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
