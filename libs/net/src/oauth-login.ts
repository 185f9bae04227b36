import * as oauth from 'oauth4webapi';
import { redactText } from '../../platform/src/index.js';
import { A2atError, isRecord, jsonOf, messageOf } from '../../protocol/src/index.js';
import { formEncoded, longestFirst } from './auth-headers.js';
import { isBearerToken } from './http-auth-provider.js';
import { httpUrlOf } from './http-request.js';
import { issued, type LoginAttempt } from './login-attempt.js';
import type { IssuedToken } from './token-cache.js';

export interface OAuthClient {
  readonly clientId: string;
  readonly clientSecret: string;
  readonly clientAuth?: 'basic' | 'post';
  readonly audience?: string;
  readonly resource?: string;
  readonly tokenTtlSeconds?: number;
}

/** Where to ask for a token, and for what. */
export interface Grant {
  readonly url: string;
  /** True where the URL is that of the server's metadata. */
  readonly discovers: boolean;
  readonly scope: string;
  /** Set where the URL comes from a fetched card. Only this origin may be sent the client's secret. */
  readonly onlyOrigin?: string;
}

const MAX_QUOTED_CHARS = 300;

/** Gets a token by OAuth2's client credentials grant. */
export async function logInAsClient(attempt: LoginAttempt, entry: OAuthClient, grant: Grant): Promise<IssuedToken> {
  const { tokenUrl, takesBasic } = grant.discovers
    ? await discover(attempt, grant)
    : { tokenUrl: grant.url, takesBasic: true };
  const server = { issuer: new URL(tokenUrl).origin, token_endpoint: tokenUrl };
  const client = { client_id: entry.clientId };
  const authenticate: oauth.ClientAuth = (entry.clientAuth ? entry.clientAuth === 'basic' : takesBasic)
    ? (_server, _client, _body, headers) => headers.set('authorization', `Basic ${basicOf(entry)}`)
    : oauth.ClientSecretPost(entry.clientSecret);
  const { audience, resource } = entry;
  const parameters = Object.entries({ scope: grant.scope, audience, resource }).filter(
    (pair): pair is [string, string] => !!pair[1],
  );
  try {
    const response = await oauth.clientCredentialsGrantRequest(server, client, authenticate, parameters, {
      [oauth.allowInsecureRequests]: true,
      [oauth.customFetch]: (url, { headers, body }) => post(attempt, new URL(url), headers, body.toString()),
    });
    const answer = await oauth.processClientCredentialsResponse(server, client, response);
    if (answer.token_type !== 'bearer') throw attempt.failure('the token is not a Bearer token');
    if (!isBearerToken(answer.access_token)) throw attempt.failure('the token is not one word of ASCII');
    return issued(answer.access_token, entry.tokenTtlSeconds, answer.expires_in);
  } catch (error) {
    if (A2atError.is(error)) throw error;
    // The errors of oauth4webapi hold the whole response, which may hold a token, so none is kept as a cause.
    if (!(error instanceof oauth.ResponseBodyError)) throw attempt.failure(`a bad token answer: ${messageOf(error)}`);
    const said = [error.error, error.error_description].filter((part) => typeof part === 'string').join(': ');
    const secrets = longestFirst([entry.clientSecret, formEncoded(entry.clientSecret), basicOf(entry)]);
    throw attempt.failure(`HTTP ${error.status}, ${redactText(said, secrets).slice(0, MAX_QUOTED_CHARS)}`, {
      details: { httpStatus: error.status },
    });
  }
}

// oauth4webapi's own Basic header also escapes `-`, `_` and `.`, and a server that does not decode it then refuses.
const basicOf = ({ clientId, clientSecret }: OAuthClient) =>
  btoa(`${formEncoded(clientId)}:${formEncoded(clientSecret)}`);

async function post(attempt: LoginAttempt, url: URL, headers: Record<string, string>, body: string) {
  const { status, text } = await attempt.send({ url, method: 'POST', headers, body });
  const answer = jsonOf(text);
  const isOAuthError = status >= 400 && status < 500 && isRecord(answer) && typeof answer.error === 'string';
  if (status !== 200 && !isOAuthError) throw attempt.failure(`HTTP ${status}`, { details: { httpStatus: status } });
  if (!isRecord(answer)) throw attempt.failure('the token answer is not a JSON object');
  // oauth4webapi gets only the fields that we use. Another one, such as an ID token of an unknown issuer, would fail
  // the login.
  const { access_token, token_type, expires_in, error, error_description } = answer;
  const used = { access_token, token_type, expires_in: expires_in ?? undefined, error, error_description };
  return Response.json(used, { status });
}

async function discover(attempt: LoginAttempt, grant: Grant): Promise<{ tokenUrl: string; takesBasic: boolean }> {
  const url = new URL(grant.url);
  const place = `the metadata at ${url.origin}${url.pathname}`;
  const { status, text } = await attempt.send({ url, method: 'GET', headers: { accept: 'application/json' } });
  if (status !== 200) throw attempt.failure(`HTTP ${status} for ${place}`, { details: { httpStatus: status } });
  const metadata = jsonOf(text);
  const { token_endpoint, token_endpoint_auth_methods_supported: methods } = isRecord(metadata) ? metadata : {};
  const tokenUrl = httpUrlOf(token_endpoint);
  if (!tokenUrl) throw attempt.failure(`${place} has no token_endpoint`);
  const isForeign = grant.onlyOrigin !== undefined && tokenUrl.origin !== grant.onlyOrigin;
  if (isForeign || (url.protocol === 'https:' && tokenUrl.protocol === 'http:')) {
    const why = isForeign ? 'is not where the card came from' : 'has no TLS';
    const { message } = attempt.failure(`${place} names ${tokenUrl.origin}, which ${why}. Give the entry a token_url`);
    throw new A2atError('auth.untrusted_token_url', message);
  }
  const offers = (method: string) => Array.isArray(methods) && methods.includes(method);
  return { tokenUrl: tokenUrl.href, takesBasic: offers('client_secret_basic') || !offers('client_secret_post') };
}
