import { readFileSync } from 'node:fs';
import { firstValueFrom } from 'rxjs';
import { RecoveryWatch } from '../../apps/examples/spn-demo/src/host/recovery-watch.js';
import { readNetworkData } from '../../apps/examples/spn-demo/src/network-data.js';
import { ScriptedLlm, ScriptedOrchestrationCenter } from '../../libs/testing/src/public.js';
import { closing } from '../spec-support/closing.js';
import { outputOf, startTypeScript } from '../spec-support/programs.js';
import { describeWithSharedData, sharedData } from '../spec-support/shared-data.js';
import { startDemo } from './spec-support/demo.js';

const VERDICT = 'SPN-1042 is broken in Guangzhou 广州 at GZ-PE7/1/2: the access fibre is cut';
const runDemo = (args = [], env = {}) =>
  closing(startTypeScript('apps/examples/spn-demo/src/main.ts', args, { env: { PATH: process.env.PATH, ...env } }));

describe('npm run demo', () => {
  it('cleans up, negotiates, diagnoses, hears of the recovery and exits 0', async () => {
    const demo = await runDemo();
    expect(await demo.exited).toBe(0);
    const [, leftover] = await demo.printed(/left task (\S+)/);
    expect(demo.output).toMatch(new RegExp(`TASK_CLEANUP_CANCELLED.*${leftover}`));
    for (const line of [
      'POST /api/v1/auth/token',
      'GET /api/v1/orchestrate/psop/cross-city-diagnosis',
      'City2 asks for access_port',
      'Notification from Guangzhou',
      `Verdict: ${VERDICT}`,
    ]) {
      expect(demo.output).toContain(line);
    }
  });

  it('uses the center of ORCH_URL, and exits 1 when that refuses the login', async () => {
    const workflows = [readFileSync('config/workflows/cross-city-diagnosis.json', 'utf8')];
    const center = await closing(
      ScriptedOrchestrationCenter.start({ workflows, account: { username: 'ops', password: 'right' } }),
    );
    const exitWith = async (password) =>
      (await runDemo([], { ORCH_URL: center.url, ORCH_USERNAME: 'ops', ORCH_PASSWORD: password })).exited;
    expect([await exitWith('right'), await exitWith('wrong'), center.logins]).toEqual([0, 1, 1]);
  });

  it('with --serve prints a curl line that works, and stops cleanly', async () => {
    const demo = await runDemo(['--serve']);
    const [curl] = await demo.printed(/curl .*(?=\n)/);
    expect(await outputOf('sh', ['-c', curl], { env: { PATH: process.env.PATH } })).toContain(VERDICT);
    await demo.printed(/https:\S+\/a2at\/inspector/);
    demo.child.kill('SIGINT');
    expect(await demo.exited).toBe(0);
  });
});

describe('the verdict', () => {
  it('moves with the fault', async () => {
    const data = readNetworkData();
    const [first, second] = data.cities;
    Object.assign(second, { alarms: [], ports: second.ports.map((port) => ({ ...port, up: true, rxPowerDbm: -8 })) });
    first.ports[0].rxPowerDbm = -31;
    const { report, host } = await startDemo({ data });
    const [{ verdict }] = (await report()).outputs;
    expect(verdict).toBe('SPN-1042 is broken in Shanghai 上海 at SH-PE1/0/3: too little light reaches the port');
    expect((await firstValueFrom(host.app.get(RecoveryWatch).recoveries)).city).toBe('Shanghai 上海');
  });

  it('comes with a ticket where both ends are healthy, and is refused for an unknown line', async () => {
    const { report } = await startDemo();
    expect((await report('专线 SPN-2077 故障')).outputs).toMatchObject([
      { faultyCities: [], ticket: expect.stringContaining('SPN-2077') },
    ]);
    expect(await report('SPN-1 is down')).toMatchObject({ state: 'TASK_STATE_REJECTED' });
  });

  it('is the same from free text, where a model writes the prompts', async () => {
    const answer = ({ step, body }) => {
      if (step === 'scenario_recognition')
        return { matched: true, scenario_code: 'spn-diagnosis', error_message: null };
      const port = /this end is (SH\S+)\./.exec(JSON.stringify(body.messages))?.[1] ?? null;
      return { slots: { line_name: 'SPN-1042', fault_symptom: 'down', access_port: port }, slot_errors: [] };
    };
    const llm = await closing(ScriptedLlm.start(answer, answer, answer, answer));
    const { report } = await startDemo({
      host: { content: { llm: llm.options } },
    });
    expect((await report()).outputs).toMatchObject([{ verdict: VERDICT }]);
    expect(llm.requests).toHaveLength(4);
  });
});

describeWithSharedData("OpenAN's SPN workflow, cards and credentials", () => {
  it.each(['psop_spn_workbench_cross_city_diagnosis', 'psop_spn_cross_city_diagnosis'])(
    "%s runs in the demo's host",
    async (psop) => {
      const account = { userName: 'admin', password: 'Admin@123' };
      const { report, center } = await startDemo({
        workflowPath: sharedData(`psop/${psop}.json`),
        // The ports that the cards and the credentials name.
        cities: [26335, 26336].map((port) => ({ port, account })),
        host: {
          agents: {
            cards: [1, 2].map((city) => sharedData(`cards/spn_domain_agent_city${city}.json`)),
            credentialsPath: sharedData('spn_agent_credentials.json'),
            credentialEncryptionKey: '0123456789abcdef'.repeat(4),
          },
        },
      });
      expect((await report('SPN-1042 专线故障，请诊断。端口 SH-PE1/0/3')).outputs).toMatchObject([
        { verdict: VERDICT },
      ]);
      expect(center.requests.at(-1).path).toBe(`/api/v1/orchestrate/psop/${psop}`);
    },
  );
});
