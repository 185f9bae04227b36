import { boolean, integer, path, pattern, seconds, url } from '../setting.js';

/** The `server` keys for routes, bindings and the card. */
export const httpSection = {
  enabled: boolean("Serve the app's `@A2aAgent` providers.").or(true),
  pathPrefix: pattern('Where the A2A routes are, as the app receives them.', {
    pattern: /^(?!.*\/\/)[\w.~/-]*$/,
    expected: 'a path such as /a2a/json, of letters, digits and . _ ~ -',
  }).or('/a2a/json'),
  slashActionAliasesEnabled: boolean('Also serve `/message/send` and its kin, for gateways that refuse a colon.').or(
    false,
  ),
  agentCard: path("The agent's card, in JSON or YAML, whole or partial."),
  publicUrl: url('The address at which callers reach the app, which the card advertises.'),
  maxBodyBytes: integer('The largest request body.').or(4 * 1024 * 1024),
  heartbeatIntervalSeconds: seconds('The time between SSE comments. 0 sends none.', 0).or(15),
};
