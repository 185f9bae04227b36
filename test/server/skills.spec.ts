import 'reflect-metadata';
import { SendMessageRequest } from '@a2a-js/sdk';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import { credentials, makeGenericClientConstructor, Metadata, status } from '@grpc/grpc-js';
import { Inject, Injectable, Scope, SetMetadata, UseGuards, UseInterceptors } from '@nestjs/common';
import { APP_GUARD, APP_INTERCEPTOR, Reflector, REQUEST } from '@nestjs/core';
import { Ajv } from 'ajv';
import { Transform, Type } from 'class-transformer';
import { IsEnum, IsInt, IsOptional, IsString, Matches, Max, Min, ValidateNested } from 'class-validator';
import { z } from 'zod';
import { A2aAgent, A2aSkill } from '../../libs/nest/src/public.js';
import { inputSchemaOf } from '../../libs/protocol/src/index.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { as, BearerGuard, call, message, refusal, rpc, userOf } from '../spec-support/requests.js';
import { bootEach, startHost } from './spec-support/host.js';
import { Throttle, ThrottlerGuard, ThrottlerModule } from './spec-support/nest-packages.js';

enum Tier {
  Gold = 'gold',
  Basic = 'basic',
}

class Site {
  @IsString() @Transform(({ value }) => (value.trim ? value.trim() : value.toFixed(0))) city: string;
}

class QuoteDto {
  @Matches(/^L\d+$/) line: string;
  @IsInt() @Min(1) @Max(100) mbps: number;
  @IsEnum(Tier) tier: Tier = Tier.Basic;
  @IsOptional() @ValidateNested({ each: true }) @Type(() => Site) sites?: Site[];
  currency = 'EUR';
}

const Port = z.object({ port: z.string().startsWith('P'), loud: z.boolean().default(false) });

class Skills {
  @A2aSkill({ id: 'quote', description: 'Prices a line', input: QuoteDto })
  quote(input, task) {
    if (input.mbps === 100 && task.history.length === 1) return task.inputRequired('Sure?');
    return { by: 'quote', isDto: input instanceof QuoteDto, ...input, ...(task.text && { said: task.text }) };
  }

  @A2aSkill({ id: 'check', input: Port })
  check(input) {
    return { by: 'check', ...input };
  }

  @A2aSkill({ id: 'reset', input: z.object({ port: z.literal('P0') }) })
  reset() {
    return { by: 'reset' };
  }

  @A2aSkill({ id: 'shout' })
  shout(input) {
    return { by: 'shout', input };
  }
}

@A2aAgent({
  card: { name: 'Desk', skills: [{ id: 'chat' }, { id: 'check', examples: ['P7'] }] },
  extendedCard: ({ id }) => (id === 'ann' ? { skills: [{ id: 'audit' }] } : {}),
})
class Desk extends Skills {
  handle() {
    return { by: 'handle' };
  }
}

const request = (input, skillId?, fields = {}) =>
  message('', {
    parts: [typeof input === 'string' ? { text: input } : { data: input }],
    metadata: skillId === undefined ? undefined : { skillId },
    ...fields,
  });
const send = (host, body, headers?) => call(`${host.base}/message:send`, { body, headers });
const answerOf = ({ json }) => json.task.artifacts[0].parts[0].data;
const cardOf = async (host) => (await call(`${host.origin}/.well-known/agent-card.json`)).json;
const LINE = { line: 'L1', mbps: 10 };

describe('typed skills', () => {
  let host;
  beforeAll(async () => {
    host = await startHost({
      providers: [Desk],
      server: { resolveCaller: ({ headers }) => headers['x-user'] ?? 'anyone' },
    });
  });
  afterAll(() => host.close());

  it('fill the card, beside what it lists', async () => {
    const { skills } = await cardOf(host);
    expect(skills.map(({ id }) => id)).toEqual(['chat', 'check', 'quote', 'reset', 'shout']);
    expect(skills[1].examples).toEqual(['P7']);
    expect(skills[2]).toMatchObject({ name: 'quote', description: 'Prices a line', tags: ['quote'] });
    expect(inputSchemaOf(skills[1])).toMatchObject({ required: ['port'], properties: { loud: { default: false } } });
    expect(inputSchemaOf(skills[2])).toEqual({
      type: 'object',
      properties: {
        line: { type: 'string', pattern: '^L\\d+$' },
        mbps: { type: 'integer', minimum: 1, maximum: 100 },
        tier: { type: 'string', enum: ['gold', 'basic'] },
        sites: {
          type: 'array',
          items: {
            type: 'object',
            properties: { city: { type: 'string' } },
            required: ['city'],
            additionalProperties: false,
          },
        },
      },
      required: ['line', 'mbps'],
      additionalProperties: false,
    });
    expect(new Ajv().validate(inputSchemaOf(skills[2]), LINE)).toBe(true);
  });

  it.each([
    ['the one that it names', { port: 'P0' }, 'reset', { by: 'reset' }],
    ['the only one that accepts it', { port: 'P7' }, undefined, { by: 'check', port: 'P7', loud: false }],
    ['a class, as an instance', LINE, undefined, { by: 'quote', isDto: true, ...LINE, tier: 'basic', currency: 'EUR' }],
    ['one without a schema, by name', 'hey', 'shout', { by: 'shout', input: 'hey' }],
    ['one without a schema, with null as data', null, 'shout', { by: 'shout', input: null }],
    ['handle, where two accept it', { port: 'P0' }, undefined, { by: 'handle' }],
    ['handle, where none does', { port: 7 }, undefined, { by: 'handle' }],
    ['handle, where it is text', 'hello', null, { by: 'handle' }],
    ['handle, for a skill that only the card has', LINE, 'chat', { by: 'handle' }],
  ])('give a message to %s', async (_name, input, skillId, answer) => {
    expect(answerOf(await send(host, request(input, skillId)))).toEqual(answer);
  });

  it.each([
    ['quote', { line: 'x', mbps: 0, admin: true, sites: [{}] }, ['admin', 'line', 'mbps', 'sites.0.city']],
    ['quote', { ...LINE, currency: 'USD' }, ['currency']],
    ['quote', 'L1, please', ['input']],
    ['quote', [LINE], ['input']],
    ['quote', { ...LINE, sites: [{ city: true }] }, ['input']],
    ['quote', { ...LINE, sites: [Object.fromEntries(Array.from({ length: 1001 }, (_, at) => [at, 0]))] }, ['input']],
    ['check', { port: 7, loud: 'yes' }, ['port', 'loud']],
  ])('refuse bad input to %s field by field, and make no task (%#)', async (skillId, input, fields) => {
    const contextId = crypto.randomUUID();
    const answer = await send(host, request(input, skillId, { contextId }));
    expect(refusal(answer)).toEqual([400, 'INVALID_PARAMS']);
    const { message: text, details } = answer.json.error;
    expect(Object.keys(details[0].metadata)).toEqual(fields);
    for (const field of fields) expect(text).toContain(`${field}: ${details[0].metadata[field]}`);
    expect((await call(`${host.base}/tasks?contextId=${contextId}`)).json.totalSize).toBe(0);
  });

  it('refuse on a stream and over JSON-RPC too', async () => {
    const { json } = await call(host.base, { body: rpc('SendStreamingMessage', request({}, 'check')) });
    expect(json.error).toMatchObject({ code: -32602, message: expect.stringContaining('port: ') });
  });

  it("refuse a skill that the caller's card lacks, and name the others", async () => {
    const answer = await send(host, request('go', 'audit'));
    expect(refusal(answer)).toEqual([400, 'INVALID_PARAMS']);
    expect(answer.json.error.message).toBe(
      'There is no skill "audit". The skills are: chat, check, quote, reset, shout',
    );
    expect(answerOf(await send(host, request('go', 'audit'), { 'x-user': 'ann' }))).toEqual({ by: 'handle' });
    expect(refusal(await send(host, request('go', { id: 'quote' })))).toEqual([400, 'INVALID_PARAMS']);
  });

  it.each([
    ['text', 'yes', undefined],
    ["another skill's input", { port: 'P7' }, 'check'],
  ])('give a follow-up of %s to the same skill, with the first input', async (_name, input, skillId) => {
    const { task } = (await send(host, request({ line: 'L1', mbps: 100 }))).json;
    const answer = answerOf(await send(host, request(input, skillId, { taskId: task.id })));
    expect(answer).toMatchObject({ by: 'quote', mbps: 100, ...(input === 'yes' && { said: 'yes' }) });
  });
});

describe('an agent', () => {
  const start = bootEach();
  const agentOf = (decorate, options?) => {
    @A2aAgent(options)
    class Agent {
      one() {}
      two() {}
      execute() {}
    }
    const skill = (method, skillOptions) => A2aSkill(skillOptions)(Agent.prototype, method, {});
    decorate(skill, Agent.prototype);
    return Agent;
  };

  it('without typed skills ignores skillId', async () => {
    const Agent = agentOf((_skill, prototype) => (prototype.handle = () => ({ by: 'handle' })));
    expect(answerOf(await send(await start({ providers: [Agent] }), request('go', 'any')))).toEqual({ by: 'handle' });
  });

  it('without handle refuses what no one skill takes, and says why', async () => {
    @A2aAgent({ card: { skills: [{ id: 'chat' }] } })
    class Only extends Skills {}
    const host = await start({ providers: [Only] });
    const problemOf = async (...args) => (await send(host, request(...args))).json.error.message;
    expect(answerOf(await send(host, request({ port: 'P7' }))).by).toBe('check');
    expect(await problemOf('hello')).toMatch(/^No skill takes the message\. .*skillId: quote, check, reset, shout$/);
    expect(await problemOf({ port: 7 })).toContain('"check" refuses its input: port: ');
    expect(await problemOf({ port: 'P0' })).toContain('More than one skill');
    expect(await problemOf('hello', 'chat')).toContain('No method serves the skill "chat"');
  });

  it('with one skill and no handle gives it every message, and answers a repeat that it would now refuse', async () => {
    const taken = new Set();
    @A2aAgent()
    class Names {
      @A2aSkill({ id: 'claim', input: z.string().refine(async (name) => !taken.has(name), 'is taken') })
      claim(name) {
        taken.add(name);
      }
    }
    const host = await start({ providers: [Names] });
    const body = request('ann');
    const { task } = (await send(host, body)).json;
    expect((await send(host, body)).json.task.id).toBe(task.id);
    expect((await send(host, request('ann'))).json.error.message).toContain('input: is taken');
  });

  it.each([
    ['two skills of one id', (skill) => ['one', 'two'].map((name) => skill(name, { id: 'a' })), 'id "a", as one does'],
    ['a skill without an id', (skill) => skill('one', {}), 'Agent.one is a skill without an id'],
    ['a class without rules', (skill) => skill('one', { id: 'a', input: class {} }), 'neither a Standard Schema'],
    ['an input that is not there yet', (skill) => skill('one', { id: 'a', input: undefined }), 'neither a Standard'],
    ['a method of the protocol as a skill', (skill) => skill('execute', { id: 'a' }), 'cannot be a skill'],
    ['skills on an executor', (skill) => skill('one', { id: 'a' }), 'AgentExecutor'],
  ])('with %s fails the boot', async (_name, decorate, problem) => {
    await expect(start({ providers: [agentOf(decorate)] })).rejects.toMatchObject({
      code: 'server.invalid_agent',
      message: expect.stringContaining(problem),
    });
  });

  it('may override a skill only with its decorators, or as the useClass of the agent that has them', async () => {
    @A2aAgent()
    class Stripped extends Desk {
      shout() {
        return { by: 'override' };
      }
    }
    await expect(start({ providers: [Stripped] })).rejects.toThrow('Stripped.shout overrides a skill');
    const host = await start({ providers: [{ provide: Desk, useClass: Stripped }] });
    expect(answerOf(await send(host, request('hey', 'shout')))).toEqual({ by: 'override' });
  });

  it('is told at boot of an interceptor that will not run', async () => {
    @A2aAgent()
    class Agent {
      @UseInterceptors({ intercept: (_context, next) => next.handle() })
      @A2aSkill({ id: 'look' })
      look() {}
    }
    const { lines } = await start({ providers: [Agent] });
    expect(lines).toEqual([expect.stringMatching(/AGENT_MISUSE.*@UseInterceptors does nothing/)]);
  });

  it('is told at boot of a schema that JSON Schema cannot say, and of skills that nothing serves', async () => {
    @A2aAgent()
    class Dated {
      @A2aSkill({ id: 'at', input: z.object({ at: z.date() }) })
      at() {}
    }
    const host = await start({ providers: [Dated, Skills] });
    expect((await cardOf(host)).skills[0].inputModes).toEqual(['application/json']);
    expect(host.lines).toEqual([
      expect.stringMatching(/AGENT_MISUSE.*Skills has @A2aSkill/),
      expect.stringMatching(/SKILL_SCHEMA_LEFT_OUT.*Date/),
    ]);
  });
});

describe.each(PLATFORMS)('a skill on %s', (platform) => {
  const start = bootEach({ platform });

  @Injectable()
  class RolesGuard {
    constructor(@Inject(Reflector) private readonly reflector) {}

    canActivate(context) {
      const incoming = context.switchToHttp().getRequest();
      incoming.user = userOf(incoming.headers.authorization);
      const role = this.reflector.getAllAndOverride('role', [context.getHandler(), context.getClass()]);
      return !role || incoming.headers['x-role'] === role;
    }
  }

  const throttling = () => ThrottlerModule.forRoot([{ ttl: 60_000, limit: 100 }]);

  class Guarded {
    @SetMetadata('role', 'admin')
    @A2aSkill({ id: 'reset', input: Port })
    reset(_input, task) {
      return task.inputRequired('Sure?');
    }

    @Throttle({ default: { limit: 2 } })
    @A2aSkill({ id: 'look' })
    look(_input, task) {
      return { caller: task.caller.id };
    }
  }

  it.each([
    ["the agent's guard", [RolesGuard], []],
    ['a global guard', [], [{ provide: APP_GUARD, useClass: RolesGuard }]],
    ['a request-scoped global guard', [], [{ provide: APP_GUARD, useClass: RolesGuard, scope: Scope.REQUEST }]],
  ])('shows its own metadata to %s, however the message finds it', async (_name, guards, providers) => {
    @A2aAgent({ guards })
    class Agent extends Guarded {}
    const host = await start({ providers: [Agent, ...providers] });
    const denied = [403, 'PERMISSION_DENIED'];
    expect(refusal(await send(host, request({}, 'reset'), as('ann')))).toEqual(denied);
    expect(refusal(await send(host, request({ port: 'P7' }), as('ann')))).toEqual(denied);
    expect(answerOf(await send(host, request('go', 'look'), as('ann')))).toEqual({ caller: 'ann' });
    const { task } = (await send(host, request({ port: 'P7' }), { ...as('ann'), 'x-role': 'admin' })).json;
    expect(task.status.state).toBe('TASK_STATE_INPUT_REQUIRED');
    expect(refusal(await send(host, request('yes', 'look', { taskId: task.id }), as('ann')))).toEqual(denied);
  });

  it("keeps its class's role where handle has a laxer one", async () => {
    @SetMetadata('role', 'admin')
    @A2aAgent({ guards: [RolesGuard] })
    class Agent {
      @SetMetadata('role', undefined)
      handle() {}

      @A2aSkill({ id: 'reset' })
      reset() {}
    }
    const host = await start({ providers: [Agent] });
    expect((await send(host, request('go'), as('ann'))).status).toBe(200);
    expect((await send(host, request('go', 'reset'), as('ann'))).status).toBe(403);
    expect((await send(host, request('go', 'reset'), { ...as('ann'), 'x-role': 'admin' })).status).toBe(200);
  });

  it.each(['__PERMISSIONS__', 'scope:write'])(
    "shows guards the key %s, which looks like one of Nest's",
    async (key) => {
      const guard = { canActivate: (context) => !Reflect.getMetadata(key, context.getHandler()) };
      @A2aAgent({ guards: [BearerGuard, guard] })
      class Agent {
        handle() {}

        @SetMetadata(key, true)
        @A2aSkill({ id: 'reset' })
        reset() {}
      }
      const host = await start({ providers: [Agent] });
      expect((await send(host, request('go'), as('ann'))).status).toBe(200);
      expect((await send(host, request('go', 'reset'), as('ann'))).status).toBe(403);
    },
  );

  it('is guarded for a caller of 0.3 too', async () => {
    @A2aAgent({ guards: [RolesGuard] })
    class Agent extends Guarded {}
    const host = await start({ providers: [Agent] });
    const statusOf = async (role) => {
      const parts = [{ kind: 'data', data: { port: 'P7' } }];
      const body = rpc('message/send', { message: { kind: 'message', messageId: role, role: 'user', parts } });
      const { status, json } = await call(host.base, {
        body,
        headers: { ...as('ann'), 'x-role': role, 'a2a-version': '0.3' },
      });
      return [status, json.result?.status.state];
    };
    expect(await statusOf('clerk')).toEqual([403, undefined]);
    expect(await statusOf('admin')).toEqual([200, 'input-required']);
  });

  it('is guarded over gRPC too, by guards that set headers', async () => {
    @A2aAgent({ guards: [RolesGuard, ThrottlerGuard] })
    class Agent extends Guarded {}
    const server = { grpc: { enabled: true, host: '127.0.0.1', port: 0 } };
    const host = await start({ providers: [Agent], imports: [throttling()], server });
    const Client = makeGenericClientConstructor(A2AService, 'A2AService');
    const client = new Client(`127.0.0.1:${host.grpcPort}`, credentials.createInsecure());
    const codeOf = (skillId) =>
      new Promise((resolve) => {
        const sent = SendMessageRequest.fromJSON(request({ port: 'P7' }, skillId));
        client.sendMessage(sent, Metadata.fromHttp2Headers(as('ann')), (error) => resolve(status[error?.code ?? 0]));
      });
    expect([await codeOf('reset'), await codeOf('look')]).toEqual(['PERMISSION_DENIED', 'OK']);
    client.close();
  });

  it('is throttled by its own messages alone', async () => {
    @A2aAgent({ guards: [BearerGuard, ThrottlerGuard] })
    class Agent extends Guarded {}
    const host = await start({ providers: [Agent], imports: [throttling()] });
    const statuses = [];
    for (const skillId of ['look', 'reset', 'reset', 'look', 'look']) {
      statuses.push((await send(host, request({ port: 'P7' }, skillId), as('ann'))).status);
    }
    expect(statuses).toEqual([200, 200, 200, 200, 429]);
  });

  it('has its guards, the global interceptors and a provider of its own request', async () => {
    @A2aAgent()
    class Agent {
      constructor(@Inject(REQUEST) private readonly incoming) {}

      @UseGuards(BearerGuard)
      @A2aSkill({ id: 'who', input: Port })
      who({ port }) {
        return { port, user: this.incoming.user.sub, isIntercepted: this.incoming.isIntercepted };
      }
    }
    const intercept = (context, next) => ((context.switchToHttp().getRequest().isIntercepted = true), next.handle());
    const host = await start({ providers: [Agent, { provide: APP_INTERCEPTOR, useValue: { intercept } }] });
    expect((await send(host, request({ port: 'P7' }))).status).toBe(401);
    const answers = await Promise.all(['ann', 'bob'].map((name) => send(host, request({ port: 'P7' }), as(name))));
    expect(answers.map(answerOf)).toEqual(['ann', 'bob'].map((user) => ({ port: 'P7', user, isIntercepted: true })));
  });
});
