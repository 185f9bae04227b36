import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { defaultLogger, log, type A2atLogger } from '../../platform/src/index.js';
import { A2atError, messageOf } from '../../protocol/src/index.js';
import { settingsReader, type Findings, type Problem } from './findings.js';
import { yamlName } from './names.js';
import { settingsOf, withDefaults } from './setting.js';
import { environmentEntries, fileEntries, treeEntries, type Entry, type Environment } from './sources.js';
import { conflictsOf, settingsTree, type Settings, type SettingsOptions } from './tree.js';
import { checkedValue, isSet, setAt } from './values.js';

const DEFAULT_FILES = ['config/a2at.yaml', 'config/a2at.yml'];
const SETTINGS = new Map(settingsOf(settingsTree));

export interface SettingsSources {
  /** The YAML file, or false for none. By default `A2AT_CONFIG`, else `config/a2at.yaml` where it exists. */
  readonly configFile?: string | false;
  /** Nothing is read from the environment unless it is passed here. */
  readonly env?: Environment;
  /** The `a2at` namespace of the app's ConfigService. */
  readonly appConfig?: unknown;
  readonly options?: SettingsOptions;
  readonly logger?: A2atLogger;
}

/** Reads and checks every source, of which later ones win. Throws one `config.invalid` error that lists every problem. */
export function loadSettings({
  configFile,
  env = {},
  appConfig,
  options,
  logger = defaultLogger,
}: SettingsSources): Settings {
  const findings: Findings = { problems: [], warnings: [] };
  const file = configFile ?? (env.A2AT_CONFIG?.trim() || DEFAULT_FILES.find((path) => existsSync(path)));
  const entries = [
    ...(file ? entriesOfFile(file, env, findings) : []),
    ...treeEntries(appConfig, 'ConfigService', findings),
    ...environmentEntries(env, findings),
    ...treeEntries(options, 'module options', findings),
  ];
  const winners = new Map(
    entries.filter((entry) => entry.unfilledPlaceholder ?? isSet(entry.value)).map((entry) => [entry.key, entry]),
  );

  const classpath = [...(file ? [dirname(file)] : []), 'config', 'src/main/resources', '.'];
  const values = {};
  for (const { key, value, source, unfilledPlaceholder: name } of winners.values()) {
    const type = SETTINGS.get(key)?.type;
    if (name) findings.problems.push({ key: yamlName(key), source, fix: `set ${name}, or write \${${name}:default}` });
    else if (type)
      setAt(values, key, checkedValue(type, value, key, { ...settingsReader(source, findings), classpath }));
  }
  const settings = withDefaults(settingsTree, values);

  // A refused key looks unset, but a rule that asks for it has nothing to add.
  const isGiven = (key: string, name: string) =>
    [...winners.keys()].some((given) => yamlName(given) === yamlName(key).replace(/[^.]+$/, name));
  for (const { key, fix } of conflictsOf(settings)) {
    const wanted = /^also set ([\w-]+)$/.exec(fix)?.[1];
    if (wanted && isGiven(key, wanted)) continue;
    findings.problems.push({ key: yamlName(key), source: winners.get(key)?.source ?? 'default', fix });
  }

  for (const warning of findings.warnings) log(logger, 'warn', 'CONFIG', { ...warning });
  if (findings.problems.length > 0) throw invalidSettings(findings.problems);
  return settings;
}

function entriesOfFile(file: string, env: Environment, findings: Findings): Entry[] {
  try {
    return fileEntries(file, env, findings);
  } catch (error) {
    if (!A2atError.is(error)) throw error;
    findings.problems.push({ key: 'a2at', source: file, fix: messageOf(error) });
    return [];
  }
}

function invalidSettings(problems: readonly Problem[]): A2atError {
  const lines = problems.map(({ key, source, fix }) => `  - ${key} (from ${source}): ${fix}`);
  const count = problems.length === 1 ? 'a problem' : `${problems.length} problems`;
  return new A2atError('config.invalid', [`The a2at settings have ${count}:`, ...lines].join('\n'), {
    details: { problems: problems.map((problem) => ({ ...problem })) },
  });
}
