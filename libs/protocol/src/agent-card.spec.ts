import { readdirSync } from 'node:fs';
import { thrownBy } from '../../../test/support/errors.js';
import { describeWithSharedData, sharedData } from '../../../test/support/shared-data.js';
import { readTextFile } from '../../platform/src/index.js';
import { agentCardJson, parseAgentCard, parseAgentCards } from './agent-card.js';

const base = {
  name: 'City',
  capabilities: { streaming: true },
  supportedInterfaces: [{ url: 'https://city.test/a2a', protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' }],
};
const canonical = (fields) => agentCardJson(parseAgentCard({ ...base, ...fields }));

describe('parseAgentCard', () => {
  it.each([
    [
      { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' },
      { httpAuthSecurityScheme: { scheme: 'bearer', bearerFormat: 'JWT' } },
    ],
    [{ scheme: 'Bearer' }, { httpAuthSecurityScheme: { scheme: 'Bearer' } }],
    [{ http_auth_security_scheme: { scheme: 'Bearer' } }, { httpAuthSecurityScheme: { scheme: 'Bearer' } }],
    [{ type: 'apiKey', in: 'header', name: 'X-Key' }, { apiKeySecurityScheme: { location: 'header', name: 'X-Key' } }],
    [
      { apiKeySecurityScheme: { in: 'header', name: 'X-Key' } },
      { apiKeySecurityScheme: { location: 'header', name: 'X-Key' } },
    ],
    [{ type: 'mutualTLS' }, { mtlsSecurityScheme: {} }],
  ])('reads the scheme %j', (scheme, expected) => {
    expect(canonical({ securitySchemes: { x: scheme } }).securitySchemes).toEqual({ x: expected });
  });

  it.each([
    { schemes: { x: {} } },
    { schemes: { x: [] } },
    { schemes: ['x'] },
    { schemes: { x: { list: [] } } },
    { x: [] },
  ])('reads the requirement %j', (requirement) =>
    expect(canonical({ securityRequirements: [requirement] }).securityRequirements).toEqual([{ schemes: { x: {} } }]),
  );

  it('reads its own result as the same card', () => {
    const card = parseAgentCard({
      ...base,
      securitySchemes: {
        a: { type: 'http', scheme: 'bearer' },
        b: { type: 'oauth2', flows: { clientCredentials: { tokenUrl: 'https://sso.test', scopes: { read: 'r' } } } },
      },
      securityRequirements: [{ schemes: { b: ['read'] } }],
    });
    expect(card.securitySchemes.b.scheme.value.flows.flow.value.tokenUrl).toBe('https://sso.test');
    expect(parseAgentCard(card)).toEqual(card);
  });

  it('reads YAML as people type it', () => {
    const card = parseAgentCard(`
Name: City
version: 1.10
capabilities: { Streaming: "False", push_notifications: yes }
default-input-modes: text
supported_interfaces:
  - { url: "https://city.test", protocol_binding: json-rpc, protocol_version: 1.0 }
  - { url: "https://city.test", protocol_binding: http+json, protocol_version: 1.0.0 }
  -
`);
    expect(card).toMatchObject({
      name: 'City',
      version: '1.10',
      capabilities: { streaming: false, pushNotifications: true },
      defaultInputModes: ['text'],
      supportedInterfaces: [
        { protocolBinding: 'JSONRPC', protocolVersion: '1.0' },
        { protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' },
      ],
    });
  });

  it.each([
    [{ name: ' ' }, 'has no name'],
    [{ capabilities: null }, 'has no capabilities'],
    [{ capabilities: { streaming: 'maybe' } }, 'streaming as true or false'],
    [{ supportedInterfaces: [] }, 'has no supportedInterfaces'],
    [{ supportedInterfaces: [{ protocolBinding: 'GRPC' }] }, 'without a url'],
    [{ securitySchemes: { x: { type: 'magic' } } }, '"x" of no known type'],
  ])('refuses %j', (fields, cause) => {
    expect(thrownBy(() => canonical(fields))).toMatchObject({
      code: 'card.invalid',
      message: expect.stringContaining(cause),
    });
  });

  it('refuses a list where one card is wanted', () => {
    expect(() => parseAgentCard({ agentCards: [base, base] })).toThrow('holds 2 cards');
  });
});

describeWithSharedData("OpenAN's cards", () => {
  const read = (name) => parseAgentCards(readTextFile(sharedData(`cards/${name}`)));

  it('all have a callable interface', () => {
    const cards = readdirSync(sharedData('cards')).flatMap(read);
    expect(cards).toHaveLength(14);
    for (const { supportedInterfaces } of cards) {
      expect(supportedInterfaces.at(-1)).toMatchObject({ protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' });
    }
  });

  it('are the same in YAML and in JSON', () => {
    const names = ['ran_energy_saving', 'energy_saving_intent', 'live_streaming', 'assurance', 'ran'];
    expect(read('agent_cards.yaml')).toEqual(names.flatMap((name) => read(`${name}_agent.json`)));
  });
});
