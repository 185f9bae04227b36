import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { connect, isIPv6, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import type { buildConnector } from 'undici';
import { withAbortScope } from './abort.js';
import { A2atError, abortErrorOf, isRecord } from '../../protocol/src/index.js';
import { noProxyMatcher } from './no-proxy.js';

/** An HTTP proxy that connections are tunnelled through, with `CONNECT`. */
export interface ProxyOptions {
  /**
   * `http://host:port`. A user name and a percent-encoded password in it go to the proxy as Basic, and reach no log or
   * error.
   */
  readonly url?: string;
  /**
   * Hosts to call directly: `*`, domains with their subdomains, addresses and CIDR ranges. A domain or address may have
   * a port. Loopback is not exempt unless it is listed.
   */
  readonly noProxy?: readonly string[];
  /**
   * Takes `HTTPS_PROXY`, or else `HTTP_PROXY`, where `url` is not set, and adds `NO_PROXY`. A lower-case name wins. Off
   * by default, and in an app with `ignoreEnv`.
   */
  readonly fromEnv?: boolean;
}

/** An undici connector whose attempt can be given up. */
export type Connector = (...args: Parameters<buildConnector.connector>) => { destroy(error: Error): void };

const OPTION_NAMES = ['url', 'noProxy', 'fromEnv'];
const URL_VARIABLES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY'];
/** @limit The wait for a proxy's answer to `CONNECT`. */
const TUNNEL_TIMEOUT_MS = 30_000;
const KEEP_ALIVE_MS = 60_000;

/**
 * Opens tunnels through a proxy, which their callers own. TLS runs from end to end inside a tunnel, under the caller's
 * own policy.
 */
export class ForwardProxy {
  /** The proxy's `host:port`. A message may show no more, since the URL may hold a password. */
  readonly address: string;
  private readonly host: string;
  private readonly port: number;
  readonly #account: string | undefined;

  private constructor(
    url: URL,
    private readonly isExempt: (host: string, port: number) => boolean,
  ) {
    this.host = unbracketed(url.hostname);
    this.port = Number(url.port || 80);
    this.address = authorityOf(this.host, this.port);
    this.#account = url.username ? `${unescape(url.username)}:${unescape(url.password)}` : undefined;
  }

  /** Undefined where the options name no proxy. Throws `config.invalid`, which never quotes the URL. */
  static of(options: ProxyOptions | undefined, env = process.env): ForwardProxy | undefined {
    if (options == null) return undefined;
    const { url: own, noProxy = [], fromEnv = false } = options;
    const isKnown = isRecord(options) && Object.keys(options).every((key) => OPTION_NAMES.includes(key));
    if (!isKnown || typeof (own ?? '') !== 'string' || !Array.isArray(noProxy) || typeof fromEnv !== 'boolean') {
      throw new A2atError('config.invalid', 'proxy takes url (text), noProxy (a list) and fromEnv (true or false)');
    }
    const variable = fromEnv && !own ? URL_VARIABLES.find((name) => env[name]?.trim()) : undefined;
    const text = (variable ? env[variable] : own)?.trim();
    if (!text) return undefined;
    const written = text.includes('://') ? text : `http://${text}`;
    const url = URL.canParse(written) ? new URL(written) : undefined;
    if (url?.protocol !== 'http:' || url.pathname !== '/' || url.search || url.hash) {
      const form = 'http://host:port, with any password percent-encoded; SOCKS and TLS to the proxy are not spoken';
      throw new A2atError('config.invalid', `${variable ?? 'proxy.url'} must be ${form}`);
    }
    const fromVariable = (fromEnv && (env.no_proxy || env.NO_PROXY)) || '';
    return new ForwardProxy(url, noProxyMatcher([...(noProxy as string[]), fromVariable]));
  }

  carries(host: string, port: number): boolean {
    return !this.isExempt(host, port);
  }

  /**
   * Opens a tunnel to the host, over the socket `toProxy` or a new one. Rejects with `net.proxy_refused`,
   * `net.unreachable` or the signal's reason.
   */
  tunnel(host: string, port: number, parent?: AbortSignal, toProxy?: Socket): Promise<Socket> {
    const target = authorityOf(host, port);
    const unreachable = (why: string) => this.unreachable(host, port, why);
    const timeoutError = () => unreachable(`no answer within ${TUNNEL_TIMEOUT_MS} ms`);
    return withAbortScope({ parents: [parent], timeoutMs: TUNNEL_TIMEOUT_MS, timeoutError }, async (signal) => {
      const account = this.#account && `Basic ${Buffer.from(this.#account).toString('base64')}`;
      const headers = { host: target, connection: 'keep-alive', ...(account && { 'proxy-authorization': account }) };
      const createConnection = () => toProxy ?? connect(this.port, this.host);
      const options = { method: 'CONNECT', path: target, headers, createConnection, signal };
      // Neither the proxy's words nor the parser's error are kept, as either may repeat the password.
      const answer = await once(request(options).end(), 'connect').catch((error: NodeJS.ErrnoException) => {
        throw signal.aborted ? abortErrorOf(signal) : unreachable(`the proxy fails with ${error.code}`);
      });
      const [{ statusCode: status = 0 }, socket, head] = answer as [IncomingMessage, Socket, Buffer];
      if (status >= 200 && status < 300) {
        if (head.length > 0) socket.unshift(head);
        return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
      }
      socket.destroy();
      throw status >= 500 ? unreachable(`HTTP ${status}`) : this.refusal(target, status);
    });
  }

  /**
   * Wraps a connector so that it connects through the proxy. With `addressesOf`, the proxy is asked for those
   * addresses, and so resolves no name itself.
   */
  connector(direct: buildConnector.connector, addressesOf?: (host: string) => Promise<string[]>): Connector {
    const dial = direct as Connector;
    return (target, done) => {
      const { hostname, protocol } = target;
      const port = Number(target.port || (protocol === 'https:' ? 443 : 80));
      if (!this.carries(hostname, port)) return dial(target, done);
      const attempt = new AbortController();
      let handshake: ReturnType<Connector> | undefined;
      const open = async () => {
        const socket = await this.tunnelToAny((await addressesOf?.(hostname)) ?? [hostname], port, attempt.signal);
        if (protocol === 'https:') handshake = dial({ ...target, httpSocket: socket }, done);
        else done(null, socket);
      };
      open().catch((error: Error) => done(error, null));
      return { destroy: (error) => (handshake ? handshake.destroy(error) : attempt.abort(error)) };
    };
  }

  unreachable(host: string, port: number, why: string): A2atError {
    const message = `Cannot reach ${authorityOf(host, port)} through the proxy at ${this.address}: ${why}`;
    return new A2atError('net.unreachable', message, { details: { proxy: this.address } });
  }

  private tunnelToAny([host = '', ...others]: string[], port: number, signal: AbortSignal): Promise<Socket> {
    const first = this.tunnel(host, port, signal);
    return others.length > 0 ? first.catch(() => this.tunnelToAny(others, port, signal)) : first;
  }

  private refusal(target: string, status: number): A2atError {
    const hint = status === 407 || status === 401 ? '; check the user name and password in its URL' : '';
    const message = `The proxy at ${this.address} refused a tunnel to ${target} with HTTP ${status}${hint}`;
    return new A2atError('net.proxy_refused', message, { details: { proxy: this.address, proxyStatus: status } });
  }
}

const unbracketed = (host: string) => host.replace(/^\[|\]$/g, '');
const authorityOf = (host: string, port: number) => `${isIPv6(host) ? `[${host}]` : host}:${port}`;
