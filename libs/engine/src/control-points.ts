import { A2atError } from '../../protocol/src/index.js';
import type { ControlPoint } from '../../workflow/src/index.js';

/** By name. A run that names none gets the one called `default`, or else the only one. */
export type ControlPoints = Readonly<Record<string, ControlPoint>>;

const VERSIONED = /^(.*) \(version ([^()]+)\)$/s;
const versionOrder = new Intl.Collator('en', { numeric: true });

/** The name by which the runner knows one version of a control point. Stored runs hold it, so it must never change. */
export function versionedName(name: string, version: string | number | undefined): string {
  return version === undefined ? name : `${name} (version ${version})`;
}

export const isVersioned = (name: string | undefined): name is string => name !== undefined && VERSIONED.test(name);

/** The name that a new run stores for its control point. Where that has versions, it is the name of the latest. */
export function pinnedName(all: ControlPoints, asked: string | undefined): string | undefined {
  const latest = versionsOf(all, asked).at(-1);
  return isVersioned(latest) ? latest : asked;
}

/** A run that began before its control point had versions gets the earliest. */
export function controlPointOf(all: ControlPoints, name: string | undefined): ControlPoint {
  if (Object.hasOwn(all, name ?? 'default')) return all[name ?? 'default']!;
  const [earliest] = versionsOf(all, name);
  return earliest === undefined ? {} : all[earliest]!;
}

/**
 * The names of the control point's versions, earliest first. The list is empty only where the app has no control point
 * and the run names none.
 */
function versionsOf(all: ControlPoints, asked: string | undefined): string[] {
  if (isVersioned(asked) && Object.hasOwn(all, asked)) return [asked];
  const known = Object.keys(all).map((key) => {
    const [, name = key, version = ''] = VERSIONED.exec(key) ?? [];
    return { key, name, version };
  });
  const names = new Set(known.map(({ name }) => name));
  const wanted = asked ?? (names.size === 1 ? known[0]!.name : 'default');
  if (!names.has(wanted) && (asked !== undefined || names.size > 0)) {
    const problem = asked === undefined ? 'Name a control point' : `There is no control point ${JSON.stringify(asked)}`;
    const has = Object.keys(all).join(', ') || 'none';
    throw new A2atError('workflow.unknown_control_point', `${problem}. The app has: ${has}`);
  }
  const versions = known.filter(({ name }) => name === wanted);
  return versions.sort((a, b) => versionOrder.compare(a.version, b.version)).map(({ key }) => key);
}
