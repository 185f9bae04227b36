import { readdirSync } from 'node:fs';
import { thrownBy } from '../../../test/spec-support/errors.js';
import { describeWithSharedData, sharedData } from '../../../test/spec-support/shared-data.js';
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

describe('cards of A2A 0.3 and earlier', () => {
  const url = 'https://city.test/a2a';
  const older = (fields) => agentCardJson(parseAgentCard({ name: 'City', capabilities: {}, url, ...fields }));
  const offered = (protocolBinding, protocolVersion = '0.3') => ({ url, protocolBinding, protocolVersion });

  it.each([
    [{}, [offered('JSONRPC')]],
    [{ protocolVersion: '0.2.5', supportedInterfaces: [] }, [offered('JSONRPC', '0.2')]],
    [{ protocol_version: 0.3, preferred_transport: 'JSON-RPC 2.0' }, [offered('JSONRPC')]],
    [
      { preferredTransport: 'REST', additionalInterfaces: ['gRPC', 'MQTT'].map((transport) => ({ url, transport })) },
      [offered('HTTP+JSON'), offered('GRPC'), offered('MQTT')],
    ],
    [{ protocolVersion: '0.3.0', supportedInterfaces: [{ url, transport: 'http_json' }] }, [offered('HTTP+JSON')]],
    // A card for clients of both versions.
    [{ protocolVersion: '0.3', supportedInterfaces: [offered('GRPC', '1.0')] }, [offered('GRPC', '1.0')]],
  ])('finds the interfaces of %j', (fields, expected) => expect(older(fields).supportedInterfaces).toEqual(expected));

  it("reads 0.3's security, and keeps the flow that a program can use", () => {
    const clientCredentials = { tokenUrl: 'https://sso.test/token', scopes: { read: 'r' } };
    const security = [{ sso: ['read'] }];
    const securityRequirements = [{ schemes: { sso: { list: ['read'] } } }];
    const card = older({
      securitySchemes: {
        sso: { type: 'oauth2', flows: { authorizationCode: { tokenUrl: 'https://sso.test/x' }, clientCredentials } },
        token: { type: 'bearer' },
      },
      ...{ security, securityRequirements: [], skills: [{ id: 's', security }] },
    });
    expect(card).toMatchObject({ securityRequirements, skills: [{ securityRequirements }] });
    expect(card.securitySchemes).toEqual({
      sso: { oauth2SecurityScheme: { flows: { clientCredentials } } },
      token: { httpAuthSecurityScheme: { scheme: 'bearer' } },
    });
  });

  it("reads 0.1's authentication", () => {
    expect(older({ authentication: { schemes: ['public'] } })).toEqual(older({}));
    expect(older({ authentication: { schemes: ['Bearer', 'ApiKey'] } })).toMatchObject({
      securitySchemes: {
        Bearer: { httpAuthSecurityScheme: { scheme: 'Bearer' } },
        ApiKey: { apiKeySecurityScheme: { location: 'header' } },
      },
      securityRequirements: [{ schemes: { Bearer: {} } }, { schemes: { ApiKey: {} } }],
    });
  });

  it('reads the extended card flag and bare names, and passes over unknown fields', () => {
    expect(
      older({ supportsAuthenticatedExtendedCard: true, provider: 'Acme', skills: ['Quote'], pricing: { eur: 1 } }),
    ).toEqual({
      ...older({}),
      capabilities: { extendedAgentCard: true },
      provider: { organization: 'Acme' },
      skills: [{ name: 'Quote' }],
    });
  });

  it.each([
    [{ name: 'left-pad', version: '1.3.0', url }, '("left-pad") has no capabilities'],
    [{ name: 'Tools', capabilities: { tools: {} } }, '("Tools") has no supportedInterfaces and no url'],
    [{ detail: 'Not Found' }, 'has no name'],
    ['<html><body>Sign in</body></html>', 'is not an object'],
  ])('refuses %j', (document, cause) =>
    expect(thrownBy(() => parseAgentCard(document, 'x.json'))).toMatchObject({
      code: 'card.invalid',
      message: expect.stringContaining(`x.json ${cause}`),
    }),
  );
});

describeWithSharedData('published cards', () => {
  it('all load, and read the same once more', () => {
    const files = readdirSync(sharedData('public-cards')).filter((name) => name.endsWith('.json'));
    expect(files.length).toBeGreaterThan(4);
    for (const file of files) {
      const card = parseAgentCard(readTextFile(sharedData(`public-cards/${file}`)), file);
      expect(card.supportedInterfaces.at(-1)).toMatchObject({ protocolBinding: 'JSONRPC', protocolVersion: '0.3' });
      expect(parseAgentCard(agentCardJson(card))).toEqual(card);
    }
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
