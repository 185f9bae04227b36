import { boolean, pattern, texts } from '../setting.js';

/** The forward proxy for agents, cards, logins, centers, models and webhooks. */
export const proxySection = {
  url: pattern('The forward proxy for everything that the package calls. It may hold a user name and password.', {
    pattern: /^(http:\/\/)?[^\s/?#]+\/?$/i,
    expected: 'http://host:port or http://user:password@host:port, with the password percent-encoded',
    secret: true,
  }),
  noProxy: texts('Hosts to call directly: domains, addresses and CIDR ranges. A domain or address may have a port.'),
  fromEnv: boolean('Take `HTTPS_PROXY`, or else `HTTP_PROXY`, where `url` is not set, and add `NO_PROXY`.').or(false),
};
