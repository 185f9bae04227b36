import type { INestApplication } from '@nestjs/common';
import { JwtService } from '@nestjs/jwt';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { Test } from '@nestjs/testing';
import request from 'supertest';
import { AppModule } from '../src/app.module.js';

let app: INestApplication;
const send = (prefix: string, metadata?: object) =>
  request(app.getHttpServer())
    .post(`${prefix}/message:send`)
    .set('A2A-Version', '1.0')
    .send({ message: { messageId: '1', role: 'ROLE_USER', parts: [{ text: 'Ana' }], metadata } });

beforeAll(async () => {
  app = (await Test.createTestingModule({ imports: [AppModule] }).compile()).createNestApplication();
  app.setGlobalPrefix('api');
  SwaggerModule.setup('docs', app, SwaggerModule.createDocument(app, new DocumentBuilder().build()));
  await app.listen(0, '127.0.0.1');
}, 60_000);

afterAll(() => app.close());

it('leaves the open agent open, and throttles it', async () => {
  await send('/a2a/json').expect(200).expect('X-RateLimit-Limit', '100');
});

it('lets only the holder of a token reach the guarded agent, inside the request context', async () => {
  await send('/vault').expect(401);
  const token = app.get(JwtService).sign({ sub: 'ana' });
  const { body } = await send('/vault').auth(token, { type: 'bearer' }).expect(200);
  expect(body.task.artifacts[0].parts[0].text).toBe('ana in request-1');
});

it('lets only the holder of its role use a skill', async () => {
  const open = (role: string) =>
    send('/vault', { skillId: 'open' }).auth(app.get(JwtService).sign({ sub: 'ana', role }), { type: 'bearer' });
  await open('clerk').expect(403);
  await open('admin').expect(200);
});

it("runs the app's middleware, though agents are outside the global prefix", async () => {
  await send('/a2a/json').expect(200).expect('X-Marked', 'once');
});

it("keeps the app's Swagger document and socket.io gateway", async () => {
  expect(Object.keys((await request(app.getHttpServer()).get('/docs-json')).body.paths)).toEqual(['/api']);
  expect((await request(app.getHttpServer()).get('/socket.io/?EIO=4&transport=polling')).text).toContain('"sid"');
});

it('answers the JDK client, which offers to upgrade to h2c', async () => {
  await send('/a2a/json')
    .set({ Connection: 'Upgrade, HTTP2-Settings', Upgrade: 'h2c', 'HTTP2-Settings': '' })
    .expect(200);
});
