import { Injectable, UnauthorizedException } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { map } from 'rxjs';
import { request } from 'undici';
import { TaskResult, WorkflowControlPoint, WorkflowRunner } from '../../libs/nest/src/public.js';
import { boot } from './spec-support/boot.js';

@WorkflowControlPoint()
class Local {
  onSelfTask({ instruction }) {
    return TaskResult.success([instruction]);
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

const local = (name, description = 'work') => ({ name, type: 'SelfLoop', subtasks: [{ description }] });

describe.each([ExpressAdapter, FastifyAdapter].map((Adapter) => [Adapter.name, Adapter]))(
  'the inspector on %s',
  (_name, Adapter) => {
    async function inspector(options = {}, { providers = [], prepare, path = '/a2at/inspector' } = {}) {
      const settings = { inspector: { enabled: true, ...options } };
      const { app, url } = await boot(settings, { adapter: new Adapter(), providers: [Local, ...providers], prepare });
      return {
        async run(name, { caller = '', steps = [local('a')] } = {}) {
          const result = await app
            .get(WorkflowRunner)
            .run({ workflow: { name, steps }, caller: { id: caller, claims: {} } });
          await new Promise(setImmediate);
          return result;
        },
        async get(headers = {}, query = '') {
          const { statusCode, body } = await request(url + path + query, { headers, reset: true });
          return { status: statusCode, text: await body.text() };
        },
      };
    }

    it('answers without a guard only a browser on this machine', async () => {
      const { get } = await inspector();
      expect((await get()).status).toBe(200);
      for (const headers of [
        { 'x-forwarded-for': '192.0.2.1' },
        { forwarded: 'for=192.0.2.1' },
        { host: 'rebound.test' },
      ]) {
        expect((await get(headers)).status).toBe(403);
      }
    });

    it('is not opened by a global guard that identifies nobody', async () => {
      const { get } = await inspector(
        {},
        { providers: [{ provide: APP_GUARD, useValue: { canActivate: () => true } }] },
      );
      expect((await get({ host: 'app.test' })).status).toBe(403);
    });

    it("behind the app's guard shows viewers their own runs", async () => {
      const { run, get } = await inspector({}, { providers: [{ provide: APP_GUARD, useClass: NameGuard }] });
      await run('mine', { caller: 'one' });
      const { executionId } = await run('theirs', { caller: 'two' });
      expect((await get()).status).toBe(401);
      const { text } = await get({ 'x-name': 'one', host: 'app.test' }, `?run=${executionId}`);
      expect(text).toContain('mine');
      expect(text).not.toContain('theirs');
    });

    it('behind its own guard may show every run, at its own path, past a wrapping interceptor', async () => {
      const prepare = (app) =>
        app
          .setGlobalPrefix('api')
          .useGlobalInterceptors({ intercept: (_context, next) => next.handle().pipe(map((data) => ({ data }))) });
      const { run, get } = await inspector(
        { guards: [NameGuard], allCallers: true, path: '/runs' },
        { prepare, path: '/api/runs' },
      );
      await run('theirs', { caller: 'two' });
      expect((await get()).status).toBe(401);
      expect((await get({ 'x-name': 'one' })).text).toMatch(/^<!doctype html>.*theirs/s);
    });

    it('keeps max-runs runs, cuts long text, and lists a graph that is too large to draw', async () => {
      const { run, get } = await inspector({ maxRuns: 2 });
      await run('oldest');
      await run('wide', { steps: Array.from({ length: 101 }, (_, index) => local(`s${index}`)) });
      expect((await get()).text).toContain('Too large to draw');
      await run('odd', { steps: [local('__proto__', 'x'.repeat(5000))] });
      const { text } = await get({}, '?step=0');
      expect(text).toMatch(/data-step="__proto__".*>x{4000}… \(cut\)/s);
      expect(text).not.toContain('oldest');
    });
  },
);
