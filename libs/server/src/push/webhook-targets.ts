import { lookup } from 'node:dns/promises';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { domainToASCII } from 'node:url';
import { A2atError } from '../../../protocol/src/index.js';

export type AddressLookup = (hostname: string) => Promise<readonly { address: string; family: number }[]>;

const SETTING = 'server.push-notifications.allowed-targets';

/**
 * The addresses that listing a host name does not allow: this machine, private networks, link-local and multicast ones.
 */
const INTERNAL = blockListOf([
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12', '192.0.0.0/24'],
  ...['192.168.0.0/16', '198.18.0.0/15', '224.0.0.0/3', '::/96', '64:ff9b::/32', '2002::/16', 'fc00::/7', 'fe80::/9'],
  'ff00::/8',
]);

/** The allow list: an address may be dialled if it is listed, or if it is public and its name is listed. */
export class WebhookTargets {
  private readonly ranges: BlockList;
  private readonly hasRanges: boolean;
  private readonly names: readonly string[];

  constructor(
    entries: readonly string[],
    private readonly resolve: AddressLookup = (hostname) => lookup(hostname, { all: true }),
  ) {
    const trimmed = entries.map((entry) => entry.trim());
    const ranges = trimmed.filter((entry) => isIP(unbracketed(entry.replace(/\/\d+$/, ''))));
    this.ranges = blockListOf(ranges);
    this.hasRanges = ranges.length > 0;
    this.names = trimmed.filter((entry) => !ranges.includes(entry)).map(checkedName);
  }

  /** The addresses of a URL's host that may be dialled. Rejects with `push.target_refused` where there are none. */
  async addressesOf(host: string): Promise<{ address: string; family: number }[]> {
    const hostname = unbracketed(host).replace(/\.$/, '');
    const family = isIP(hostname);
    const isNamed = !family && this.names.some((name) => matches(name, hostname));
    const mayResolve = !family && (isNamed || this.hasRanges);
    const candidates = mayResolve ? await this.resolve(hostname) : family ? [{ address: hostname, family }] : [];
    const allowed = candidates.filter(
      ({ address }) => holds(this.ranges, address) || (isNamed && !holds(INTERNAL, address)),
    );
    if (allowed.length > 0) return allowed;
    throw new A2atError('push.target_refused', `${hostname} has no address that ${SETTING} allows`);
  }

  /** The `lookup` of a socket, so that the address that is dialled is the one that was checked. */
  readonly lookup: LookupFunction = (hostname, { all }, callback) => {
    this.addressesOf(hostname).then(
      (addresses) => (all ? callback(null, addresses) : callback(null, addresses[0]!.address, addresses[0]!.family)),
      (error: Error) => callback(error, []),
    );
  };
}

function matches(name: string, hostname: string): boolean {
  return name.startsWith('*.') ? hostname.endsWith(name.slice(1)) : hostname === name;
}

function checkedName(entry: string): string {
  const [, wildcard = '', name = ''] = /^(\*\.)?([^\s/:*@]+?)\.?$/.exec(entry) ?? [];
  const ascii = domainToASCII(name);
  if (ascii) return wildcard + ascii;
  throw invalidSetting('takes host names, *.example.com, addresses and CIDR ranges, with no scheme, port or path');
}

function blockListOf(ranges: readonly string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [host = '', prefix] = range.split('/');
    const address = unbracketed(host);
    const bits = isIP(address) === 6 ? 128 : 32;
    if (Number(prefix) > bits) throw invalidSetting(`has ${range}, whose prefix is longer than ${bits} bits`);
    list.addSubnet(address, Number(prefix ?? bits), familyOf(address));
  }
  return list;
}

function holds(list: BlockList, address: string): boolean {
  return list.check(address, familyOf(address));
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}

function unbracketed(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

function invalidSetting(problem: string): A2atError {
  return new A2atError('config.invalid', `${SETTING} ${problem}`);
}
