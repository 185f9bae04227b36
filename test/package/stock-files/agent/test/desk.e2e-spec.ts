import type { INestApplication } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { EngineClient, MessageContent } from 'nestjs-a2at';
import request from 'supertest';
import { AppModule } from '../src/app.module.js';

let app: INestApplication;
let client: EngineClient;

beforeAll(async () => {
  app = (await Test.createTestingModule({ imports: [AppModule] }).compile()).createNestApplication();
  await app.listen(0, '127.0.0.1');
  client = new EngineClient({ cards: [await app.getUrl()] });
}, 60_000);

afterAll(async () => {
  await client.close();
  await app.close();
});

it('answers a message and a typed skill', async () => {
  expect((await client.sendTask('Desk', 'Ana')).outputs).toEqual(['Hello World! Ana']);
  const order = MessageContent.of({ parts: [{ data: { line: 'SPN-1042' } }] });
  expect((await client.sendTask('Desk', order, { skill: 'quote' })).outputs).toEqual([{ line: 'SPN-1042', price: 42 }]);
}, 60_000);

it('answers a caller of A2A 0.3', async () => {
  const message = { kind: 'message', messageId: '1', role: 'user', parts: [{ kind: 'text', text: 'Ana' }] };
  const call = { jsonrpc: '2.0', id: 1, method: 'message/send', params: { message } };
  const { body } = await request(app.getHttpServer()).post('/a2a/json').send(call);
  expect(body.result.artifacts[0].parts).toEqual([{ kind: 'text', text: 'Hello World! Ana' }]);
}, 60_000);
