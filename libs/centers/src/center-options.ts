import { httpUrlOf, TlsPolicy, type HttpAuthProvider } from '../../net/src/index.js';
import type { A2atLogger, ProxyOptions } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';

/** Where a center is, and how its TLS is checked. */
export interface CenterAddress {
  /** The center's http or https URL. It may have a path prefix, but no user name, password or query. */
  readonly url: string;
  /** Takes the place of `verifyServer` and the certificate paths. */
  readonly tlsPolicy?: TlsPolicy;
  /** False checks neither the certificate chain nor the host name. True by default. */
  readonly verifyServer?: boolean;
  /** The CAs to trust, in place of Node's own. */
  readonly caCertsPath?: string;
  /** The center's own certificate, to trust even if it holds no name. */
  readonly serverCertsPath?: string;
  /** The client certificate for mTLS. */
  readonly clientCertPath?: string;
  /** The client certificate's key. */
  readonly clientKeyPath?: string;
  /** The password of an encrypted key. */
  readonly clientKeyPassword?: string;
  /** Certificate revocation lists. */
  readonly crlPath?: string;
  /** The forward proxy on the way to the center. By default there is none. */
  readonly proxy?: ProxyOptions;
  /** Where the client logs. */
  readonly logger?: A2atLogger;
}

export interface CenterOptions extends CenterAddress {
  /** A fixed Bearer token. */
  readonly apiToken?: string;
  /** Takes the place of `apiToken` and of an account. */
  readonly authProvider?: HttpAuthProvider;
  /** The deadline of one call, with its login and its retry. 30 by default. */
  readonly timeoutSeconds?: number;
}

/** The options of every call to a center. */
export interface CenterCallOptions {
  /** Stops the call. */
  readonly signal?: AbortSignal;
}

/** The options that are no settings. */
export const CODE_OPTIONS = ['tlsPolicy', 'authProvider', 'proxy', 'logger'];

export const policyOf = (address: CenterAddress) => address.tlsPolicy ?? TlsPolicy.ofCenter(address);

/** The center's URL without a closing slash. The error leaves the URL out, as it may hold a password. */
export function baseUrlOf(text: string, center: string): string {
  const url = httpUrlOf(text);
  if (url && !url.search && !url.hash) return url.origin + url.pathname.replace(/\/+$/, '');
  throw invalidArgument(`The url of ${center} must be http or https, with no user name, password, query or fragment`);
}

/** One segment of a path. Dot segments are refused, also behind a slash that a gateway may decode. */
export function pathSegment(text: string, name: string): string {
  if (typeof text !== 'string' || !text.trim()) throw invalidArgument(`${name} must not be blank`);
  if (hasDotSegment(text)) throw invalidArgument(`${name} must not be or hold a "." or ".." segment`);
  if (/\p{Surrogate}/u.test(text)) throw invalidArgument(`${name} is not well-formed text`);
  return encodeURIComponent(text);
}

export const hasDotSegment = (path: string) => /(^|[/\\])\.\.?([/\\]|$)/.test(path);

export function checkLength(text: string, name: string, max: number): void {
  // The centers count code points.
  if (typeof text === 'string' && text.trim() && text.length <= 2 * max && [...text].length <= max) return;
  throw invalidArgument(`${name} must be text of 1 to ${max} characters`);
}

export const invalidArgument = (message: string) => new A2atError('center.invalid_argument', message);
