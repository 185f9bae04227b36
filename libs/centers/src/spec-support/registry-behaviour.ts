import { randomUUID } from 'node:crypto';
import { parseAgentCard } from '../../../protocol/src/index.js';

/** A card with the flat security scheme of OpenAN's guide, which the registry center itself cannot read. */
export const card = (name, organization, fields = {}) => ({
  name,
  description: '专线诊断',
  version: '1.0.0',
  provider: { organization, url: 'https://operator.example/' },
  capabilities: { streaming: true, extensions: [{ uri: 'https://operator.example/extension', required: false }] },
  defaultInputModes: ['text/plain'],
  defaultOutputModes: ['text/plain'],
  skills: [{ id: 'diagnose', name: 'Diagnose', description: 'Finds faults', tags: ['spn'] }],
  securitySchemes: { bearerAuth: { type: 'http', scheme: 'bearer' } },
  securityRequirements: [{ schemes: { bearerAuth: [] } }],
  supportedInterfaces: [
    { url: 'https://operator.example/a2a/json', protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' },
  ],
  ...fields,
});

/** Cards whose canonical JSON differs between Python, the JS SDK and the specification. */
export const awkwardCard = (name, organization) =>
  card(name, organization, {
    description: '专线诊断 é 🛰 "quoted"',
    capabilities: {
      extensions: [
        {
          uri: 'https://operator.example/extension',
          params: { '🛰': 1, '（': 0.00001, small: 1e-7, big: 1e21, half: 0.5, none: '', off: false, del: '\x7f' },
        },
      ],
    },
  });

/** What holds against the stand-in and against a real registry center alike. `admitted` makes a card one that it takes. */
export function registryBehaviour(connect, admitted = (given) => given) {
  async function withRegistry(test) {
    const client = await connect();
    const organizations = ['运营商 A', 'Operator B'].map((name) => `${name} ${randomUUID().slice(0, 8)}`);
    try {
      await test(client, ...organizations);
    } finally {
      for (const organization of organizations) {
        for (const { name } of await client.list({ organization })) await client.remove(name, { organization });
      }
    }
  }

  it('registers, gets, replaces and removes a card', () =>
    withRegistry(async (client, organization) => {
      const first = await admitted(card('RAN Agent', organization));
      await client.register(first);
      const signatures = expect.any(Array);
      expect(await client.get('RAN Agent', { organization })).toEqual({ ...parseAgentCard(first), signatures });
      await expect(client.register(first)).rejects.toMatchObject({ code: 'center.conflict' });
      await client.replace(await admitted(card('RAN Agent', organization, { version: '2.0.0' })));
      expect(await client.list({ organization })).toMatchObject([{ name: 'RAN Agent', version: '2.0.0' }]);
      await client.remove('RAN Agent', { organization });
      expect(await client.get('RAN Agent', { organization })).toBeUndefined();
      await expect(client.replace(first)).rejects.toMatchObject({ code: 'center.not_found' });
      await expect(client.remove('RAN Agent', { organization })).rejects.toMatchObject({ code: 'center.not_found' });
    }));

  it('gets by the exact name, where the center matches any part', () =>
    withRegistry(async (client, organization, other) => {
      await client.register(await admitted(card('Big Exact Agent', organization)));
      expect(await client.list({ name: 'exact agent', organization })).toHaveLength(1);
      expect(await client.get('Exact Agent')).toBeUndefined();
      await client.register(await admitted(card('Exact Agent', organization)));
      expect((await client.get('Exact Agent')).name).toBe('Exact Agent');
      await client.register(await admitted(card('Exact Agent', other)));
      await expect(client.get('Exact Agent')).rejects.toMatchObject({ code: 'center.ambiguous' });
      expect((await client.get('Exact Agent', { organization: other })).provider.organization).toBe(other);
    }));

  it('publishes at every start', () =>
    withRegistry(async (client, organization) => {
      for (const version of ['1.0.0', '1.1.0'])
        await client.publish(await admitted(card('Host', organization, { version })));
      expect(await client.list({ organization })).toMatchObject([{ version: '1.1.0' }]);
    }));
}
