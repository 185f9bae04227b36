import { Injectable, UnauthorizedException } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { map } from 'rxjs';
import { request } from 'undici';
import { TaskResult, WorkflowControlPoint, WorkflowRunner } from '../../libs/nest/src/public.js';
import { boot, PLATFORMS } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { until } from '../spec-support/waiting.js';

@WorkflowControlPoint()
class Local {
  onSelfTask({ instruction }) {
    if (instruction === 'wait') return TaskResult.suspend({ key: 'approval', prompt: { password: 'hunter2' } });
    return instruction === 'fail' ? TaskResult.failure('line.down') : TaskResult.success([instruction]);
  }
}

@Injectable()
class NameGuard {
  canActivate(context) {
    const incoming = context.switchToHttp().getRequest();
    if (!incoming.headers['x-name']) throw new UnauthorizedException();
    incoming.user = { id: incoming.headers['x-name'] };
    return true;
  }
}

const ACTIONS = ['resume', 'cancel', 'retry'];
const local = (name, description = 'work') => ({ name, type: 'SelfLoop', subtasks: [{ description }] });

describe.each(PLATFORMS)('the inspector on %s', (platform) => {
  async function inspector(options = {}, { providers = [], setUp, path = '/a2at/inspector' } = {}) {
    const settings = { inspector: { enabled: true, ...options } };
    const { app, url } = await boot(settings, { platform, providers: [Local, ...providers], setUp });
    const workflows = app.get(WorkflowRunner);
    // A run that still waits would hold the app open for its grace period.
    await closing(workflows);
    const send = async (route, init) => {
      const { statusCode, headers, body } = await request(url + path + route, { ...init, reset: true });
      const text = await body.text();
      return { status: statusCode, headers, text, json: /json/.test(headers['content-type']) && JSON.parse(text) };
    };
    return {
      app,
      url: url + path,
      /** Resolves once the run has ended or waits. Its name is its run id. */
      async run(name, { caller = '', work = 'work', steps = [local('a', work)] } = {}) {
        const handle = workflows.start({
          runId: name,
          workflow: { id: name, steps },
          caller: { id: caller, claims: {} },
        });
        await until(async () => (await handle.status()).state !== 'running');
        return handle;
      },
      get: (route = '', headers = {}) => send(route, { headers }),
      post: (action, id, body, headers = {}) =>
        send(`/api/run/${action}?id=${encodeURIComponent(id)}`, {
          method: 'POST',
          headers: { 'content-type': 'application/json', ...headers },
          body: JSON.stringify(body),
        }),
    };
  }
  const acting = { guards: [NameGuard], actionsEnabled: true };
  const one = { 'x-name': 'one' };

  it('answers without a guard only a browser on this machine', async () => {
    const { get } = await inspector();
    for (const route of ['', '/assets/app.js', '/api/runs']) {
      expect((await get(route)).status).toBe(200);
      for (const headers of [
        { 'x-forwarded-for': '192.0.2.1' },
        { forwarded: 'for=192.0.2.1' },
        { host: 'rebound.test' },
      ]) {
        expect((await get(route, headers)).status).toBe(403);
      }
    }
  });

  it('is not opened by a global guard that identifies nobody', async () => {
    const { get } = await inspector({}, { providers: [{ provide: APP_GUARD, useValue: { canActivate: () => true } }] });
    expect((await get('', { host: 'app.test' })).status).toBe(403);
    expect((await get('/api/runs', { host: 'app.test' })).status).toBe(403);
  });

  it("gives a viewer no other caller's run, on any route", async () => {
    const providers = [{ provide: APP_GUARD, useClass: NameGuard }];
    const { run, get, post } = await inspector({ actionsEnabled: true }, { providers });
    await run('mine', { caller: 'one' });
    const theirs = await run('theirs', { caller: 'two', work: 'wait' });
    const { executionId, active } = await theirs.status();
    const listed = async (query) => (await get(`/api/runs?${query}`, one)).json.runs.map(({ runId }) => runId);
    expect(await listed('')).toEqual(['mine']);
    for (const query of ['caller=two', 'text=theirs', 'waiting=true', 'workflow=theirs'])
      expect(await listed(query)).toEqual([]);
    for (const id of ['theirs', executionId]) {
      for (const route of ['', '/tries', '/messages', '/audit']) {
        const address = `/api/run${route}?id=${id}&step=0&task=${active[0].taskId}`;
        expect((await get(address, { 'x-name': 'two' })).status).toBe(200);
        expect((await get(address, one)).json.code).toBe('workflow.run_not_found');
        expect((await get(address)).status).toBe(401);
      }
      expect((await get(`/api/run/events?id=${id}`, one)).status).toBe(404);
      for (const action of ACTIONS) expect((await post(action, id, { key: 'approval' }, one)).status).toBe(404);
    }
    expect((await theirs.status()).state).toBe('suspended');
  });

  it('behind its own guard may show every run, at its own path, past a wrapping interceptor', async () => {
    const setUp = (app) =>
      app
        .setGlobalPrefix('api')
        .useGlobalInterceptors({ intercept: (_context, next) => next.handle().pipe(map((data) => ({ data }))) });
    const { run, get } = await inspector(
      { guards: [NameGuard], allCallers: true, path: '/runs' },
      { setUp, path: '/api/runs' },
    );
    await run('theirs', { caller: 'two' });
    expect((await get()).status).toBe(401);
    const page = await get('', one);
    expect(page.text).toMatch(/^<!doctype html>.*"\.\/runs\/assets\/app\.js"/s);
    expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self' 'sha256-[^']+';/);
    expect((await get('/api/runs?caller=two', one)).json.runs).toMatchObject([{ runId: 'theirs' }]);
    expect((await get('/api/run?id=theirs', one)).json.caller).toEqual({ id: 'two' });
  });

  it.each([
    ['by default', { guards: [NameGuard] }, one, 'inspector.actions_disabled'],
    ['for a viewer whom no guard identifies', { actionsEnabled: true }, {}, 'inspector.unauthenticated'],
    ['from another site', acting, { ...one, 'sec-fetch-site': 'cross-site' }, 'inspector.cross_site'],
    ['from a sibling site', acting, { ...one, 'sec-fetch-site': 'same-site' }, 'inspector.cross_site'],
    [
      "from another site's page in an old browser",
      acting,
      { ...one, origin: 'https://other.test' },
      'inspector.cross_site',
    ],
    ['from a form', acting, { ...one, 'content-type': 'text/plain' }, 'inspector.invalid_request'],
  ])('allows no action %s', async (_when, options, headers, code) => {
    const { run, post } = await inspector(options);
    const handle = await run('r', { caller: 'one', work: 'wait' });
    for (const action of ACTIONS) expect((await post(action, 'r', { key: 'approval' }, headers)).json.code).toBe(code);
    expect((await handle.status()).state).toBe('suspended');
  });

  it('answers, retries and cancels as the viewer, whatever the body says', async () => {
    const { run, get, post } = await inspector({ ...acting, allCallers: true });
    const id = `night/${'7'.repeat(200)}?`;
    const read = async (route, of = id) => (await get(`/api/${route}?id=${encodeURIComponent(of)}`, one)).json;
    const handle = await run(id, {
      caller: 'two',
      steps: [{ ...local('ask', 'wait'), next: ['do'] }, local('do', 'fail')],
    });
    expect((await read('run')).waiting).toMatchObject([{ key: 'approval', prompt: { password: '***' } }]);
    expect((await post('resume', id, { key: 'approval', value: 'yes', actor: 'three' }, one)).status).toBe(200);
    await handle.result;
    expect((await post('resume', id, { key: 'approval' }, one)).status).toBe(409);
    expect(await read('run')).toMatchObject({ state: 'failed', cause: { step: 1, culprit: 'This app' } });
    expect((await post('retry', id, {}, one)).status).toBe(200);
    await until(async () => (await read('run')).state === 'failed');
    const people = async (of) =>
      (await read('run/audit', of)).audit.flatMap(({ type, actor }) => (actor ? `${type} ${actor}` : []));
    expect(await people(id)).toEqual(['start two', 'answer one', 'retry one']);

    const other = await run('other', { work: 'wait' });
    await post('cancel', 'other', {}, one);
    await other.result;
    expect(await people('other')).toEqual(['cancel one']);
  });

  it('names the fault of a bad request', async () => {
    const { run, get, post } = await inspector(acting);
    await run('r', { caller: 'one' });
    const routes = [
      'runs?state=x',
      'runs?since=x',
      'runs?pageSize=x',
      'runs?pageToken=x',
      'run',
      'run/tries?id=r&step=1',
    ];
    const answers = await Promise.all([
      ...[...routes, 'run/tries?id=r&step=0&only=constructor'].map((route) => get(`/api/${route}`, one)),
      ...[post('resume', 'r', {}, one), post('retry', 'r', { resend: 'x' }, one), post('cancel', 'r', [], one)],
    ]);
    for (const answer of answers)
      expect(answer).toMatchObject({ status: 400, json: { code: expect.stringMatching(/invalid/) } });
  });

  it("streams a run's events, past and live, to its end", async () => {
    const { app, url, run, post } = await inspector(acting);
    const follow = async (id) => {
      await run(id, { caller: 'one', work: 'wait' });
      return (await request(`${url}/api/run/events?id=${id}`, { headers: one, reset: true })).body;
    };
    const [answered, left] = [await follow('answered'), await follow('left')];
    await post('resume', 'answered', { key: 'approval' }, one);
    const text = await answered.text();
    expect(text).toMatch(/^data: {"type":"start".*"password":"\*\*\*".*"type":"close"[^\n]*\n\n$/s);
    await app.get(WorkflowRunner).close();
    expect(await left.text()).toMatch(/"errorCode":"app\.shutdown".*"type":"close"/s);
  });

  it('keeps the whole story of max-runs runs, and says where it has only the end of one', async () => {
    const { run, get } = await inspector({ maxRuns: 1 });
    const steps = Array.from({ length: 300 }, (_, index) => local(index ? `s${index}` : '__proto__'));
    await run('older', { steps });
    await run('newer', { steps });
    const newer = (await get('/api/run?id=newer')).json;
    expect([newer.isPartial, newer.steps[0]]).toMatchObject([false, { name: '__proto__', state: 'succeeded' }]);
    expect((await get('/api/run?id=older')).json).toMatchObject({ isPartial: true, state: 'succeeded' });
  });
});
