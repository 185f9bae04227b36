import { isRecord, respell, snapshot, type Fields } from '../../../protocol/src/index.js';
import { entryOf, type Entry, type Unsealing } from './credential-entries.js';
import { ENTRY_KEYS } from './entry-keys.js';
import { isNote, Place } from './place.js';

/** Card name → security scheme name → settings. */
export type Credentials = ReadonlyMap<string, ReadonlyMap<string, Entry>>;

const KIND_KEYS = ['login_url', 'client_id', 'api_key', 'username'];

/**
 * Reads credentials in the plain form, or in the form with `profiles` and `agents`. `keyHex` is empty if there is no
 * key.
 */
export function parseCredentials(document: unknown, source: string, keyHex: string, env = process.env): Credentials {
  const place = new Place(source);
  if (document == null) throw place.error('is empty; write {} for no credentials');
  const root = place.record(snapshot(document, source));
  const { profiles, agents, ...plain } = respell(root, ['profiles', 'agents']);
  const entries = [
    ...Object.entries(plain),
    ...Object.entries(place.at('agents').record(agents)).map(([agent, entry]) => {
      if (Object.hasOwn(plain, agent)) throw place.at(agent).error('is also under "agents"; keep one of the two');
      return [agent, withProfile(entry, place.at('profiles').record(profiles), place.at(agent))] as const;
    }),
  ];
  return new Map(
    entries
      .filter(([agent, schemes]) => !isNote(agent, schemes))
      .map(([agent, schemes]) => [agent.trim(), schemesOf(schemes, place.at(agent), { keyHex, env })]),
  );
}

function withProfile(entry: unknown, profiles: Fields, place: Place): Fields {
  const { profile, overrides, ...own } = respell(place.record(entry), ['profile', 'overrides']);
  if (profile != null && (typeof profile !== 'string' || !Object.hasOwn(profiles, profile))) {
    throw place.error(`names a profile that does not exist; the profiles are: ${Object.keys(profiles).join(', ')}`);
  }
  const layers = [profile == null ? {} : profiles[profile], own, overrides].map((layer) => {
    const schemes = Object.entries(place.record(layer));
    return Object.fromEntries(
      schemes.map(([name, value]) => [name, isRecord(value) ? respell(value, ENTRY_KEYS) : value]),
    );
  });
  return layers.reduce(merged);
}

function merged(base: Fields, overrides: Fields): Fields {
  const entries = Object.entries(overrides).map(([key, value]): [string, unknown] => {
    const inherited = base[key];
    return [key, isRecord(value) && isRecord(inherited) ? merged(inherited, value) : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}

function schemesOf(value: unknown, place: Place, unsealing: Unsealing): Map<string, Entry> {
  const schemes = Object.entries(place.record(value)).filter(([name, settings]) => !isNote(name, settings));
  // A setting here means that the level of the scheme's name is missing. An object does not count, since a scheme may
  // itself be called `api_key`.
  const [setting] = schemes.find(([name, settings]) => KIND_KEYS.includes(name) && !isRecord(settings)) ?? [];
  if (setting) throw place.error(`must name the card's security scheme first, as in {"bearerAuth": {"${setting}": …}}`);
  return new Map(schemes.map(([name, settings]) => [name.trim(), entryOf(settings, place.at(name), unsealing)]));
}
