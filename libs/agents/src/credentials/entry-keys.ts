// The keys of each kind of entry in the credentials file, with the meanings that docs/reference/credentials.md shows.

const HEADER_KEYS = {
  auth_header: "The header that carries the token, in place of where the card's scheme says.",
  auth_header_prefix: 'What stands before the token in that header. By default nothing.',
  accept_header: 'Replaces the `Accept` header of requests to the agent.',
};

export const KEYS_BY_KIND = {
  login: {
    login_url: 'Required. The URL that gives a token.',
    method: '`POST` by default, or `PUT` or `PATCH`.',
    content_type: '`application/json` by default, or `application/x-www-form-urlencoded`.',
    request_fields: "The login's body.",
    username: 'With `password`, the body where there are no `request_fields`.',
    password: "That user's password.",
    username_field: 'The name of the user name in the body. By default `username`.',
    password_field: 'The name of the password in the body. By default `password`.',
    token_field:
      'The dotted path of the token in the answer. After it, `accessSession`, `access_session`, `access_token` and `token` are tried.',
    token_ttl: "The token's life in seconds. By default an hour, or the answer's `expires_in` if that is less.",
    ...HEADER_KEYS,
  },
  oauth: {
    client_id: "Required. The client's id.",
    client_secret: "Required. The client's secret.",
    token_url: "The token endpoint. By default the card's, where that can be trusted.",
    discovery_url: "The server's `/.well-known/…` metadata, in place of `token_url`.",
    scope: 'Text or a list. By default the scopes that the card requires.',
    scopes: 'Another name for `scope`.',
    audience: 'Sent with the token request.',
    resource: 'Sent with the token request.',
    client_auth:
      '`basic`, or `post` to put the secret in the body. By default `basic`, unless the metadata offers only `post`.',
    token_ttl: "The token's life in seconds. By default the answer's `expires_in`, or else an hour.",
    ...HEADER_KEYS,
  },
  key: { api_key: 'Required. The key or token.', ...HEADER_KEYS },
  basic: { username: 'Required. It may not hold a colon.', password: 'Required. Both are sent in UTF-8.' },
};

export const keysOf = (kind: keyof typeof KEYS_BY_KIND) => Object.keys(KEYS_BY_KIND[kind]);

export const ENTRY_KEYS = [...new Set(Object.values(KEYS_BY_KIND).flatMap((keys) => Object.keys(keys)))];
