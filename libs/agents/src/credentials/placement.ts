import { authHeadersOf, mayBeSecret, type AuthHeaders } from '../../../net/src/index.js';
import { A2atError } from '../../../protocol/src/index.js';
import { httpSchemeOf, type Need } from './requirements.js';

const COOKIE_PAIR = /^[\w!#$%&'*+.^`|~-]+=[\x21-\x3a\x3c-\x7e]+$/;

/** Puts a token or key into the header that its entry names, or else where the card's scheme wants it. */
export function placeCredential(agent: string, token: string, { entry, scheme }: Need): AuthHeaders {
  const { kind, authHeader, authHeaderPrefix, acceptHeader } = entry;
  const source = `${kind === 'login' || kind === 'oauth' ? 'The login to' : 'The entry of'} ${JSON.stringify(agent)}`;
  const inHeaders = (headers: Record<string, string>): AuthHeaders => {
    const checked = authHeadersOf({ ...(acceptHeader && { accept: acceptHeader }), ...headers }, source);
    const isLongEnough = kind !== 'key' || mayBeSecret('api_key', token);
    return { ...checked, secrets: [...checked.secrets, ...entry.secrets, ...(isLongEnough ? [token] : [])] };
  };
  if (authHeader) return inHeaders({ [authHeader]: authHeaderPrefix + token });
  if (kind === 'basic') return inHeaders({ authorization: `Basic ${token}` });

  const { name = '', location = '' } = scheme?.$case === 'apiKeySecurityScheme' ? scheme.value : {};
  switch (name && location.toLowerCase()) {
    case 'header':
      return inHeaders({ [name]: token });
    case 'cookie':
      if (COOKIE_PAIR.test(`${name}=${token}`)) return inHeaders({ cookie: `${name}=${token}` });
      throw new A2atError('auth.invalid_header', `${source} gave a value that the cookie ${name} cannot hold`);
    case 'query': {
      const query = { [name]: token };
      const { headers, secrets } = inHeaders({});
      // A key that is too short to mask everywhere is masked together with its name, so that no URL shows it.
      const pair = mayBeSecret('api_key', token) ? [] : [new URLSearchParams(query).toString()];
      return { headers, query, secrets: [...secrets, ...pair] };
    }
  }
  const word = kind === 'key' ? httpSchemeOf(scheme) : undefined;
  return inHeaders({ authorization: `${word && !/^bearer$/i.test(word) ? word : 'Bearer'} ${token}` });
}

/** The credentials of several sources as one. Cookies add up; any other header or parameter must agree. */
export function mergeCredentials(agent: string, sources: readonly AuthHeaders[]): Omit<AuthHeaders, 'secrets'> {
  const union = (part: 'headers' | 'query') => {
    const values = new Map<string, string>();
    for (const [name, value] of sources.flatMap((source) => Object.entries(source[part] ?? {}))) {
      const earlier = values.get(name) ?? value;
      if (earlier !== value && !(part === 'headers' && name === 'cookie')) {
        const what = `${part === 'headers' ? 'header' : 'query parameter'} ${name}`;
        throw new A2atError(
          'auth.header_conflict',
          `Two sources of credentials for ${JSON.stringify(agent)} give different values for the ${what}`,
        );
      }
      values.set(name, earlier === value ? value : `${earlier}; ${value}`);
    }
    return Object.fromEntries(values);
  };
  return { headers: union('headers'), ...(sources.some(({ query }) => query) && { query: union('query') }) };
}
