import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { UnauthorizedException } from '@nestjs/common';
import { A2atError, TaskResult, WorkflowControlPoint, WorkflowRunner } from '../../../libs/nest/src/public.js';
import { boot } from '../../../test/spec-support/boot.js';
import { scratchFolder } from '../../../test/spec-support/scratch.js';
import { until } from '../../../test/spec-support/waiting.js';
import { flow, local } from '../../../test/workflows/spec-support/workflows.js';
import { cli, startCli } from './spec-support/cli.js';

const TOKEN = 'token-of-ana';
const ana = { id: 'ana', claims: {} };
const env = { A2AT_TOKEN: TOKEN };

@WorkflowControlPoint()
class Decisions {
  onSelfTask({ instruction, attempt }) {
    if (instruction === 'approve') return TaskResult.suspend({ key: 'approval', prompt: 'Go on?' });
    if (instruction === 'hang' && attempt === 1) return new Promise(() => undefined);
    return instruction === 'flaky' && attempt === 1 ? TaskResult.failure('cell.locked') : TaskResult.success();
  }
}

describe('a2at runs', () => {
  const folder = scratchFolder();
  let app, url, workflows, requested;

  const guard = {
    canActivate(context) {
      const request = context.switchToHttp().getRequest();
      const given = request.headers['x-api-key'] ?? request.headers.authorization?.replace('Bearer ', '');
      requested.push(request.url);
      if (given !== TOKEN) throw new UnauthorizedException({ code: 'bad', message: `Who is ${given}?` });
      return Boolean((request.user = { id: 'ana', sub: 'ana' }));
    },
  };
  const runs = (command, ...args) => cli(['runs', command, url, ...args], { env });
  const run = (runId, steps, options = {}) =>
    workflows.run({ runId, workflow: flow(...steps), caller: ana, ...options });
  const untilWaiting = () => until(async () => (await workflows.list({ waiting: true })).runs.length > 0);

  beforeEach(async () => {
    requested = [];
    const inspector = { enabled: true, actionsEnabled: true, guards: [guard] };
    ({ app, url } = await boot({ inspector }, { providers: [Decisions] }));
    [url, workflows] = [`${url}/a2at/inspector`, app.get(WorkflowRunner)];
  });

  it("lists the viewer's runs, filtered and across pages", async () => {
    for (let index = 0; index < 201; index++) await run(`good ${index}`, [local('a')]);
    const { executionId } = await run('bad', [local('flaky')], { intent: 'Lower\ncell 7 & 8 \u001b[2J' });
    await run('foreign', [local('flaky')], { caller: { id: 'bo', claims: {} } });
    const { stdout } = await runs('list', '--state', 'failed', '--since', '1h', '--text', '7 & 8');
    expect(stdout.replace(/\S+Z/, 'TIME')).toBe(
      `${executionId}  TIME  failed     Flow  ana  Lower cell 7 & 8 \\u001b[2J  at flaky\n`,
    );
    const all = await runs('list', '--json', '--limit', '500');
    expect([all.lines().length, all.lines().at(-1).runId, all.stderr]).toEqual([202, 'good 0', '']);
    expect((await runs('list', '--limit', '1')).stderr).toContain('raise --limit');
  });

  it('approves a run, sees it fail, retries it and tells who did what', async () => {
    void run('night/1', [local('approve', ['flaky']), local('flaky')]);
    await untilWaiting();
    expect((await runs('list', '--waiting')).stdout).toContain('waits for approval until');
    expect((await runs('show', 'night/1')).stdout).toMatch(/^waiting +approval until .*"Go on\?"$/m);
    const following = startCli(['runs', 'follow', url, 'night/1'], { env });
    await until(() => following.output.stderr.includes('approve: waits for approval'));
    expect((await runs('resume', 'night/1', 'approval', 'yes')).code).toBe(2);
    expect((await runs('resume', 'night/1', 'approval', '{"approved":true}')).code).toBe(0);
    expect(await following.result).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('[workflow.step_failed]'),
    });
    expect((await runs('retry', 'night/1')).code).toBe(0);
    const followed = await runs('follow', 'night/1', '--json');
    expect([followed.code, followed.lines().at(-1)]).toMatchObject([0, { type: 'result', success: true }]);
    expect((await runs('show', 'night/1', '--json')).lines()[0].audit).toMatchObject([
      { type: 'start' },
      { type: 'answer', actor: 'ana', key: 'approval', value: { approved: true } },
      { type: 'end', state: 'failed' },
      { type: 'retry', actor: 'ana' },
      { type: 'end', state: 'succeeded' },
    ]);
    expect(requested.filter((path) => path.includes(TOKEN))).toEqual([]);
  });

  it('names the work of unknown outcome, and resends it when told to', async () => {
    const { history } = await run('cut', [local('hang', [], { policy: { timeout_seconds: 0.05 } })]);
    const [{ taskId }] = history;
    expect(await runs('retry', 'cut')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`--resend ${taskId}`),
    });
    expect((await runs('retry', 'cut', '--resend', taskId)).code).toBe(0);
    expect((await runs('follow', 'cut')).stdout).toBe('succeeded\n');
  });

  it('leaves a run alone on Ctrl-C, and cancels it when told to', async () => {
    const result = run('waiting', [local('approve')]);
    await untilWaiting();
    const interrupt = new AbortController();
    const following = startCli(['runs', 'follow', url, 'waiting'], { env, signal: interrupt.signal });
    await until(() => following.output.stderr.includes('waits for'));
    interrupt.abort();
    expect((await following.result).code).toBe(1);
    await untilWaiting();
    expect((await runs('cancel', 'waiting', '--json')).lines()).toEqual([{ id: 'waiting', action: 'cancel' }]);
    expect((await result).errorCode).toBe('workflow.cancelled');
  });

  it('takes the token from a file too, and never prints it', async () => {
    const file = join(folder.root, 'token');
    writeFileSync(file, `\uFEFF${TOKEN}\r\n`);
    expect((await cli(['runs', 'list', url, '--token-file', file, '--token-header', 'x-api-key'])).code).toBe(0);
    const refused = await cli(['runs', 'list', url, '--verbose', '--json'], { env: { A2AT_TOKEN: 'wrong-token' } });
    expect(refused.lines()).toMatchObject([{ error: { code: 'cli.refused' } }]);
    expect(refused.stdout + refused.stderr).not.toContain('wrong-token');
    expect((await cli(['runs', 'list', `${url}?token=${TOKEN}`])).code).toBe(2);
  });

  it('tells a wrong URL from a missing run', async () => {
    const codeOf = async (...args) => (await cli(['runs', 'show', ...args, '--json'], { env })).lines()[0].error.code;
    expect(await codeOf(url, 'nothing')).toBe('workflow.run_not_found');
    expect(await codeOf(`${url}/elsewhere`, 'nothing')).toBe('cli.no_console');
  });

  it("tells of the app's database outage, and not of a wrong URL", async () => {
    const outage = new A2atError('server.unavailable', 'The database is unavailable');
    jest.spyOn(workflows, 'require').mockRejectedValueOnce(outage);
    const { lines } = await cli(['runs', 'show', url, 'any', '--json'], { env });
    expect(lines()).toMatchObject([{ error: { code: 'server.unavailable' } }]);
  });
});
