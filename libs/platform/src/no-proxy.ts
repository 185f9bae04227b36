import { BlockList, isIP } from 'node:net';

/** Tells whether a host and port are on a `NO_PROXY` list. A domain covers its subdomains, and no name is resolved. */
export function noProxyMatcher(list: readonly string[]): (host: string, port: number) => boolean {
  const rules = list.flatMap((entries) => entries.toLowerCase().match(/[^\s,;|]+/g) ?? []).map(ruleOf);
  return (host, port) => rules.some((rule) => rule(bare(host.toLowerCase()), port));
}

function ruleOf(entry: string): (host: string, port: number) => boolean {
  if (entry === '*') return () => true;
  const [, name = entry, ownPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  const covers = rangeOf(name) ?? domainOf(name);
  return (host, port) => (ownPort === undefined || Number(ownPort) === port) && covers(host);
}

function rangeOf(entry: string): ((host: string) => boolean) | undefined {
  const [, written = '', prefix] = /^(.*?)(?:\/(\d+))?$/.exec(entry) ?? [];
  const address = bare(written);
  const bits = isIP(address) === 6 ? 128 : 32;
  if (!isIP(address) || Number(prefix) > bits) return undefined;
  const range = new BlockList();
  range.addSubnet(address, Number(prefix ?? bits), familyOf(address));
  return (host) => isIP(host) !== 0 && range.check(host, familyOf(host));
}

function domainOf(entry: string): (host: string) => boolean {
  const domain = bare(entry).replace(/^\*?\./, '');
  return (host) => !isIP(host) && (host === domain || host.endsWith(`.${domain}`));
}

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
const bare = (host: string) => host.replace(/^\[|\]$|\.$/g, '');
