import { WorkflowRunner } from '../../libs/nest/src/public.js';
import { ScriptedAgent } from '../../libs/testing/src/scripted-agent.js';
import { boot } from '../spec-support/boot.js';
import { describeWithBrowser, launchBrowser, picture } from '../spec-support/browser.js';
import { closing } from '../spec-support/closing.js';
import { gate } from '../spec-support/waiting.js';
import { inspector, local, Operations, remote } from './spec-support/operations.js';
import { checkScreen, isInView, openConsole, PHONE } from './spec-support/pages.js';

const chinese = Array.from({ length: 40 }, (_, index) => `第${index + 1}步：核查跨城专线端口的光功率与误码`);
const chain = chinese.map((name, index) => local(name, 'Check', chinese.slice(index + 1, index + 2)));
const fan = chinese.map((name, index) =>
  local(name, 'Check', index === 0 ? chinese.slice(1, -1) : index < 39 ? [chinese[39]] : []),
);

describeWithBrowser('reading runs in the console', () => {
  let browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser.close());

  async function setUp(script = () => 'Done') {
    const agent = await closing(ScriptedAgent.start({ name: 'Vendor', script }));
    const { app, url } = await boot({ inspector, agents: { cards: [agent.url] } }, { providers: [Operations] });
    const start = (runId, steps, options = {}) =>
      app.get(WorkflowRunner).start({ runId, workflow: { id: 'check', name: 'Check the line', steps }, ...options });
    const open = async (query, device?) => (await closing(openConsole(browser, url, { query, device }))).page;
    return { agent, start, open };
  }

  it.each([
    ['chain', chain],
    ['fan', fan],
  ])('shows a %s of 40 Chinese names whole, at a size that can be read', async (shape, steps) => {
    const { start, open } = await setUp();
    await start('r', steps).result;
    const page = await open('?run=r');
    await page.locator('[data-step]').nth(39).waitFor();
    await picture(page, shape);
    const names = await page.locator('[data-step] b').evaluateAll((all) =>
      all.map((name) => {
        const { top, bottom, left, right, height } = name.getBoundingClientRect();
        const isWhole =
          name.scrollHeight <= name.clientHeight + 3 &&
          top > 0 &&
          left > 0 &&
          bottom < innerHeight &&
          right < innerWidth;
        return isWhole && (14 * height) / name.offsetHeight >= 10;
      }),
    );
    expect(names).toEqual(Array(40).fill(true));
  });

  it('pans, zooms, and opens a step in place under a link that brings it into view on a phone', async () => {
    const { start, open } = await setUp();
    await start('r', chain).result;
    const page = await open('?run=r');
    const step = page.locator('[data-step]').nth(7);
    const before = await step.boundingBox();
    await page.mouse.move(before.x + 20, before.y + 20);
    await page.mouse.down();
    await page.mouse.move(before.x + 70, before.y + 20, { steps: 2 });
    await page.mouse.up();
    expect((await step.boundingBox()).x).toBeCloseTo(before.x + 50, 0);
    expect(page.url()).not.toContain('step');
    await page.getByRole('button', { name: 'Zoom in' }).click();
    expect((await step.boundingBox()).width).toBeGreaterThan(before.width * 1.2);

    await page.evaluate('window.isSameLoad = true');
    await page.keyboard.press('Shift+Tab');
    await page.keyboard.press('Shift+Tab');
    for (const key of ['ArrowRight', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
    await page.getByRole('heading', { name: chinese[2] }).waitFor();
    const shared = new URL(page.url()).search;
    await page.keyboard.press('Escape');
    expect(await page.evaluate('[window.isSameLoad, document.activeElement.dataset.step]')).toEqual([true, chinese[2]]);

    const phone = await open(shared, PHONE);
    expect(await isInView(phone, phone.getByRole('heading', { name: chinese[2] }))).toBe(true);
  });

  it('keeps a long message whole and selected while progress floods in and another run starts', async () => {
    const [flood, lines] = [
      gate(),
      Array.from({ length: 80 }, (_, line) => `Line ${line} ${'of the order '.repeat(5)}end`).join('\n'),
    ];
    const { start, open } = await setUp(async (task) => {
      if (task.turn > 1) return 'The line is well';
      await flood.opened;
      for (let count = 1; count <= 120; count++) await task.progress(`Measured ${count}`);
      return task.propose('Which port?');
    });
    await start('r', [remote('measure', 'Measure')], { intent: lines }).started;
    const page = await open('?run=r&step=0');
    await page.locator('[data-kind="sent"] pre').selectText();
    await start('newer', [local('other', 'Other')]).result;
    flood.open();
    await page.getByText('The line is well').waitFor();
    expect(await page.evaluate('String(getSelection())')).toBe(`Measure: ${lines}`);
    expect(await page.locator('.messages').innerText()).toMatch(
      /Which port\?.*Port 7.*The line is well.*Measured 120.*were not kept/s,
    );
  });

  it('opens a failed run at its step, and blames a callback and not the agent', async () => {
    const { start, open } = await setUp();
    await start('r', [remote('first', 'Measure', ['site']), remote('site', 'Look up the site')]).result;
    await start('refused', [local('a', 'A', ['nowhere'])]).result;
    const page = await open('?run=r');
    await page.locator('.panel [data-kind="error"]').getByText("This app's onTask failed").waitFor();
    expect(await page.locator('.notices h2').innerText()).toBe("This app's onTask failed at site");

    const refused = await open('?run=refused');
    expect(await refused.locator('.notices').innerText()).toMatch(/The run failed.*nowhere.*workflow\.invalid/s);
    expect(await refused.locator('svg, button').count()).toBe(0);
    await picture(refused, 'refused');
  });

  it("pages through a step's items, and shows their failure and undoing", async () => {
    const { start, open } = await setUp((task) => (task.text === 'Lower cell-55' ? task.fail('It is locked') : 'Done'));
    const steps = [{ ...remote('apply', 'Lower'), policy: { for_each: { concurrency: 1 }, undo: true } }];
    await start('r', steps, { context: Array.from({ length: 60 }, (_, index) => `cell-${index}`) }).result;
    const page = await open('?run=r');
    await page.locator('.try[open]').getByText('Item 55').waitFor();
    await checkScreen(page, 'items', 'dark');
    await page.getByRole('button', { name: 'Undos 55' }).click();
    await page.getByText('1–50 of 55').waitFor();
    await picture(page, 'undos');
    await page.getByRole('button', { name: 'Later' }).click();
    await page.getByText('Restore cell-0').waitFor();
  });

  it('sends work of unknown outcome again only once it is ticked', async () => {
    const { agent, start, open } = await setUp((task) =>
      agent.messages.length === 1 ? task.untilCancelled() : 'Done',
    );
    await start('r', [{ ...remote('apply', 'Lower'), policy: { timeout_seconds: 2 } }]).result;
    const page = await open('?run=r');
    await page.getByRole('button', { name: 'Retry' }).click();
    const confirm = page.getByRole('dialog').getByRole('button', { name: 'Retry' });
    await confirm.click();
    await page.getByRole('alert').getByText('may or may not have been done').waitFor();
    await checkScreen(page, 'resend', 'light');
    await page.getByRole('checkbox').check();
    await confirm.click();
    await page.getByRole('status').getByText('succeeded').waitFor();
  });

  it('rejects with a note and cancels, and gives a later wait no answer that was meant for an earlier one', async () => {
    const { start, open } = await setUp();
    const steps = [local('a', 'Lower one?', ['b']), local('b', 'Lower ten?', ['c']), local('c', 'Lower all?')];
    const handle = start('r', steps);
    await handle.started;
    const [late, page] = [await open('?run=r'), await open('?run=r&tab=audit')];
    const dialog = page.getByRole('dialog');
    await late.getByRole('button', { name: 'Approve' }).click();

    await page.getByRole('button', { name: 'Reject' }).click();
    await dialog.getByLabel('Note').fill('<b>Not</b> tonight');
    await picture(page, 'reject');
    await dialog.getByRole('button', { name: 'Reject' }).click();
    await page.locator('.notices').getByText('Lower ten?').waitFor();
    await late.getByRole('dialog').getByRole('button', { name: 'Approve' }).click();
    await late.getByRole('alert').getByText('has been answered').waitFor();

    await page.getByRole('button', { name: 'Cancel run' }).click();
    await dialog.getByRole('button', { name: 'Back' }).click();
    expect((await handle.status()).waiting).toMatchObject([{ step: 'b' }]);
    await page.getByRole('button', { name: 'Cancel run' }).click();
    await picture(page, 'cancel');
    await dialog.getByRole('button', { name: 'Cancel run' }).click();
    await page.locator('.audit [data-type="end"]').getByText('cancelled', { exact: true }).waitFor();
    expect(await page.locator('.audit li p').allTextContents()).toEqual([
      'start',
      'answer by ana',
      'cancel by ana',
      'end',
    ]);
    expect(await page.locator('[data-type="answer"]').innerText()).toMatch(
      /approved\s+false\s+note\s+<b>Not<\/b> tonight/,
    );
    await page.getByRole('status').getByText('cancelled').waitFor();
    expect(await page.locator('.notices').getByText('The run was cancelled').count()).toBe(1);
    await picture(page, 'cancelled');
  });

  it('tells 30 runs apart, and says in plain sight when the app is lost, until it is back', async () => {
    const { start, open } = await setUp();
    for (let index = 0; index < 30; index++) {
      const step = index % 7 === 3 ? remote('site', 'Look up the site') : local('check', 'Check');
      await start(`night-${index}`, [step], {
        intent: `Line SPN-${index}`,
        caller: { id: `desk${index % 3}`, claims: {} },
      }).result;
    }
    const page = await open('?state=failed&caller=desk1');
    expect(await page.locator('.runs tbody tr').innerText()).toMatch(/failed.*SPN-10.*onTask.*desk1.*\d:\d\d:\d\d/s);
    await page.getByRole('link', { name: 'Runs' }).click();
    await page.getByText('night-29').waitFor();
    await picture(page, 'thirty');
    await page.getByText('night-0').scrollIntoViewIfNeeded();
    await page.context().setOffline(true);
    const notice = page.getByText('Not updating');
    expect(await isInView(page, notice)).toBe(true);
    await picture(page, 'offline');
    await page.context().setOffline(false);
    await notice.waitFor({ state: 'detached' });
  });
});
