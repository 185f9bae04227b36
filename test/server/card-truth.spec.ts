import { PLATFORMS } from '../spec-support/boot.js';
import { as, BearerGuard, call, refusal, rpc } from '../spec-support/requests.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { desk } from './spec-support/desk.js';
import { bootEach } from './spec-support/host.js';
import { ClsModule } from './spec-support/nest-packages.js';

const securitySchemes = { token: { type: 'http', scheme: 'Bearer' } };
const secured = { securitySchemes, securityRequirements: [{ token: [] }] };
const guards = [BearerGuard];
const scratch = scratchFolder();

describe('the boot', () => {
  const boot = bootEach();
  const linesOf = async (agent, options = {}) => (await boot({ providers: [desk(agent)], ...options })).lines;

  it.each([
    [{ card: secured }, [/requires security, and no guard/]],
    [{ card: { securitySchemes, skills: [{ id: 'a', security: [{ token: [] }] }] } }, [/requires security/]],
    [{ card: { capabilities: { pushNotifications: true } } }, [/claims pushNotifications.*push-notifications.enabled/]],
    [{ card: { capabilities: { extendedAgentCard: true } } }, [/claims an extendedAgentCard/]],
    [{ card: { supportedInterfaces: [{ url: 'localhost:1', protocolBinding: 'grpc' }] } }, [/GRPC interface/]],
    [{ card: { securitySchemas: securitySchemes } }, [/securitySchemas is no field.*mean securitySchemes/]],
    [
      {
        card: {
          capabilities: { streamin: false },
          skills: [
            { id: 'a', owner: 1 },
            { id: 'b', owner: 2 },
          ],
        },
      },
      [/capabilities.streamin .*mean streaming/, /skills.owner .*Leave it out/],
    ],
    [{ extendedCard: { descripton: 'More' } }, [/descripton .*mean description/]],
    [{ card: { securitySchemes, security: [{ tokn: [] }] }, guards }, [/name the scheme tokn/]],
    [{ card: { securityRequirements: [{ schemes: {} }] } }, [/name no scheme/]],
  ])('names what is untrue of %j', async (agent, expected) => {
    expect(await linesOf(agent)).toEqual(
      expected.map((line) => expect.stringMatching(`^CARD_MISMATCH .*${line.source}`)),
    );
  });

  it('does not take nestjs-cls for security', async () => {
    expect(await linesOf({ card: secured }, { imports: [ClsModule.forRoot()] })).toEqual([
      expect.stringMatching(/requires security/),
    ]);
  });

  it("reads a card's file as it was written", async () => {
    const agentCard = scratch.write(
      'card.yaml',
      '\uFEFFName: Desk\r\ndefault_input_modes: [text/csv]\r\nsecuritySchemas: {}\r\n',
    );
    expect(await linesOf({}, { server: { agentCard } })).toEqual([expect.stringMatching(/securitySchemas/)]);
  });

  it.each([
    ['a guard', { card: secured, guards }, {}],
    ['resolveCaller', { card: secured }, { resolveCaller: ({ headers }) => headers['x-client'] }],
    ['optional security', { card: { securitySchemes, security: [{}, { token: [] }] } }, {}],
    [
      'push notifications',
      { card: { capabilities: { pushNotifications: true } } },
      { pushNotifications: { enabled: true, allowedTargets: ['127.0.0.1'] } },
    ],
    [
      'every optional field',
      { card: { iconUrl: 'a', documentationUrl: 'b', provider: { organization: 'c', url: 'd' } } },
      {},
    ],
  ])('says nothing of a true card with %s', async (_, agent, server) => {
    expect(await linesOf(agent, { server })).toEqual([]);
  });
});

describe.each(PLATFORMS)('the extended card on %s, where the card requires security', (platform) => {
  const boot = bootEach({ platform });

  it.each([[{ description: 'More' }], [() => ({ description: 'More' })]])('needs a caller', async (extendedCard) => {
    const server = { resolveCaller: ({ headers }) => headers.authorization };
    const { base } = await boot({ server, providers: [desk({ card: secured, extendedCard })] });
    const refused = await call(`${base}/extendedAgentCard`);
    expect([...refusal(refused), refused.headers['www-authenticate']]).toEqual([
      401,
      'UNAUTHENTICATED',
      'Bearer realm="a2a"',
    ]);
    const headers = { 'a2a-version': undefined };
    expect((await call(`${base}/v1/card`, { headers })).status).toBe(401);
    expect((await call(base, { body: rpc('agent/getAuthenticatedExtendedCard'), headers })).status).toBe(401);
    expect((await call(`${base}/extendedAgentCard`, { headers: as('ann') })).json.description).toBe('More');
  });
});
