import type { Dispatcher } from 'undici';
import { HttpAuthProvider, LoginAttempt, logInAsClient, TokenCache, type OAuthClient } from '../../net/src/index.js';

/** A third party's client credentials, for which the center's integration listener gives tokens. */
export function thirdPartyLogin(
  { baseUrl, dispatcher }: { readonly baseUrl: string; readonly dispatcher: Dispatcher },
  client: OAuthClient,
  scope = '',
): HttpAuthProvider {
  const grant = { url: `${baseUrl}/integration/v1/oauth2/token`, discovers: false, scope };
  const tokens = new TokenCache((signal) =>
    logInAsClient(new LoginAttempt(dispatcher, 'the registry center', signal), client, grant),
  );
  return {
    headers: (url, options) => HttpAuthProvider.bearer(() => tokens.token(options.signal)).headers(url, options),
    onUnauthorized(_url, { Authorization = '' }) {
      tokens.forget(Authorization.slice('Bearer '.length));
      return true;
    },
    loginSecrets: () => [client.clientSecret],
  };
}
