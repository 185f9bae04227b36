import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { fileURLToPath } from 'node:url';
import { A2atExtension } from '../../libs/protocol/src/index.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { blocksOf, call, collect, message, open, rpc } from '../spec-support/requests.js';
import { until } from '../spec-support/waiting.js';
import { desk, Desk } from './spec-support/desk.js';
import { bootEach } from './spec-support/host.js';
import { RUN_TYPESCRIPT } from '../spec-support/programs.js';

const { notification } = A2atExtension;
const subscription = () => message('alarms', { extensions: [notification], metadata: { [notification]: 'alarms' } });
const connectionsOf = (app) =>
  new Promise((resolve) => app.getHttpServer().getConnections((_, count) => resolve(count)));

describe.each(PLATFORMS)('streams on %s', (platform) => {
  const boot = bootEach({ platform, providers: [desk()] });

  it('finishes a task whose caller has gone, and frees its stream', async () => {
    const { app, base } = await boot({ server: { maxStreams: 1 } });
    const response = await open(`${base}/message:stream`, { body: message('wait') });
    const { id } = (await blocksOf(response).next()).value.task;
    response.destroy();
    await until(async () => (await call(`${base}/message:stream`, { body: message('hi') })).status === 200);
    app.get(Desk).release();
    await until(async () => (await call(`${base}/tasks/${id}`)).json.status.state === 'TASK_STATE_COMPLETED');
    expect((await call(`${base}/tasks/${id}`)).json.artifacts[0].parts).toEqual([{ text: 'released' }]);
    expect(app.get(Desk).aborts).toEqual([]);
  });

  it('sends heartbeats as comments, between JSON-RPC events too', async () => {
    const { app, base } = await boot({ server: { heartbeatIntervalSeconds: 0.01 } });
    const blocks = [];
    for await (const block of blocksOf(await open(base, { body: rpc('SendStreamingMessage', message('wait')) }))) {
      blocks.push(block);
      if (block === ': heartbeat') app.get(Desk).release();
    }
    expect(blocks[0]).toMatchObject({ jsonrpc: '2.0', id: 7, result: { task: {} } });
    expect(blocks.at(-1).result.statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
  });

  it('buffers little for a caller that does not read, and cuts it in time', async () => {
    const { app, base } = await boot({ server: { stalledStreamTimeoutSeconds: 0.2 } });
    const sockets = [];
    app.getHttpServer().on('connection', (socket) => sockets.push(socket));
    const response = await open(`${base}/message:stream`, { body: message('flood') });
    response.on('error', () => undefined);
    let mostBuffered = 0;
    await until(() => {
      mostBuffered = Math.max(mostBuffered, sockets[0].writableLength);
      return sockets[0].destroyed;
    });
    response.destroy();
    expect(mostBuffered).toBeLessThan(256 * 1024);
    expect((await call(`${base}/tasks`)).json.tasks[0].status.state).toBe('TASK_STATE_COMPLETED');
  });

  it('ends streams, read or not, when the app closes', async () => {
    const { app, base } = await boot();
    const agent = app.get(Desk);
    const notifications = collect(blocksOf(await open(`${base}/message:stream`, { body: subscription() })));
    const unread = await open(`${base}/message:stream`, { body: message('flood') });
    unread.on('error', () => undefined);
    const live = call(`${base}/message:send`, { body: message('wait') });
    await until(() => agent.waiting.length === 1);
    await app.close();
    expect((await notifications)[0].task).toBeDefined();
    expect((await live).json.task.status.state).toBe('TASK_STATE_FAILED');
    expect([agent.subscribers, agent.aborts, await connectionsOf(app)]).toEqual([0, ['app.shutdown'], 0]);
    unread.destroy();
  });

  it('closes although a caller holds a connection that it has never used', async () => {
    const { app, origin } = await boot();
    const closed = once(connect(Number(new URL(origin).port), '127.0.0.1'), 'close');
    await until(async () => (await connectionsOf(app)) === 1);
    await app.close();
    expect(await closed).toEqual([false]);
  });

  it('closes although a caller has stopped half way through a body', async () => {
    const { app, base } = await boot();
    const arrived = once(app.getHttpServer(), 'request');
    const headers = { 'content-type': 'application/json', 'content-length': 100 };
    const upload = request(`${base}/message:send`, { method: 'POST', headers });
    const failed = once(upload, 'error');
    upload.write('{"message":');
    await arrived;
    await app.close();
    expect(await failed).toMatchObject([{ code: 'ECONNRESET' }]);
  }, 5000);

  it('lets the process exit after a close with a subscription open', async () => {
    const program = fileURLToPath(new URL('spec-support/closing-app.ts', import.meta.url));
    const child = spawn(process.execPath, [RUN_TYPESCRIPT, program, platform], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    const exited = once(child, 'exit');
    const base = String((await once(child.stdout, 'data'))[0]).trim();
    const events = collect(blocksOf(await open(`${base}/message:stream`, { body: subscription() })));
    child.stdin.end();
    expect((await events)[0].task).toBeDefined();
    expect(await exited).toEqual([0, null]);
  });
});
