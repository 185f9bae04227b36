import { fileURLToPath } from 'node:url';
import { ScriptedAgent } from '../../libs/testing/src/scripted-agent.js';
import { Replica } from '../durable/spec-support/replica.js';
import { describeWithBrowser, launchBrowser } from '../spec-support/browser.js';
import { describeWithPostgres, freshDatabases } from '../spec-support/postgres.js';
import { local, remote } from './spec-support/operations.js';
import { checkScreen, LAPTOP, openConsole, PHONE } from './spec-support/pages.js';

const main = fileURLToPath(new URL('spec-support/replica-main.ts', import.meta.url));
const workflow = {
  id: 'lower-power',
  name: 'Lower the power',
  steps: [
    remote('plan', 'Plan', ['approve']),
    local('approve', 'Lower the power tonight?', ['apply']),
    remote('apply', 'Apply', ['report']),
    local('report', 'Report'),
  ],
};

/** Reaches a control with Tab alone. */
async function tabTo(locator) {
  await locator.waitFor();
  for (let presses = 0; presses < 40; presses++) {
    if (await locator.evaluate((element) => element === element.ownerDocument.activeElement)) return;
    await locator.page().keyboard.press('Tab');
  }
  throw new Error(`Tab does not reach ${locator}`);
}
const byKeyboard = (locator) => tabTo(locator).then(() => locator.page().keyboard.press('Enter'));

describeWithBrowser('the console', () =>
  describeWithPostgres('on two replicas', () => {
    const newDatabase = freshDatabases();
    let agent, browser, replicas;
    const timesSent = (text) => agent.messages.filter((message) => message.text === text).length;

    beforeAll(async () => {
      const script = (task) =>
        task.text.startsWith('Apply') && timesSent(task.text) === 1 ? task.fail('Cell 7 is locked') : 'Done';
      agent = await ScriptedAgent.start({ name: 'Vendor', script });
      const settings = { store: { url: await newDatabase(), poolSize: 4 }, agents: { cards: [agent.url] } };
      replicas = [new Replica(settings, { main }), new Replica(settings, { main })];
      [browser] = await Promise.all([launchBrowser(), ...replicas.map(({ ready }) => ready)]);
    }, 120_000);
    afterAll(() => Promise.all([browser?.close(), agent.close(), ...replicas.map((replica) => replica.kill())]));

    it.each([
      ['laptop', LAPTOP, (locator) => locator.click(), 'light'],
      ['phone', PHONE, (locator) => locator.tap(), 'dark'],
      ['keyboard', LAPTOP, byKeyboard, undefined],
    ])("lets an operator find, approve and retry the other replica's run, by %s", async (way, device, use, scheme) => {
      const intent = `North district, by ${way}`;
      await replicas[0].call('start', { workflow, intent, caller: { id: 'planner', claims: {} } });
      await replicas[0].call('start', { workflow, intent: 'South district' });
      const { page, faults, close } = await openConsole(browser, replicas[1].url, { device });
      const check = (name) => scheme && checkScreen(page, `${way}-${name}`, scheme);
      const type = async (locator, text) => {
        await (use === byKeyboard ? tabTo(locator) : use(locator));
        await page.keyboard.type(text);
      };
      const dialog = page.getByRole('dialog');
      const untilState = (state) => page.getByRole('status').getByText(state).waitFor();

      await page.locator('.waits').getByText(intent).waitFor();
      await check('list');
      await type(page.getByRole('searchbox', { name: 'Search' }), way);
      await page.locator('.runs').getByText('South district').first().waitFor({ state: 'detached' });
      expect(page.url()).toContain(`text=${way}`);
      await use(page.locator('.runs a'));

      await untilState('waiting');
      expect(await page.locator('.notice').innerText()).toMatch(/approval at approve.*tonight\?.*until .* left/s);
      await check('waiting');
      await use(page.getByRole('button', { name: 'Approve' }));
      await type(dialog.getByLabel('Note'), 'CHG-42');
      await check('approve');
      expect(timesSent(`Apply: ${intent}`)).toBe(0);
      await use(dialog.getByRole('button', { name: 'Approve' }));

      await untilState('failed');
      expect(await page.locator('.notices').innerText()).toMatch(/Vendor failed at apply.*Cell 7 is locked/s);
      await use(page.locator('.notices').getByRole('link', { name: 'apply' }));
      await page.locator('[data-kind="error"]').getByText('Cell 7 is locked').waitFor();
      await check('failed');
      await use(page.getByRole('button', { name: 'Close the step' }));

      await page.context().addCookies([{ name: 'operator', value: 'ben', url: replicas[1].url }]);
      await use(page.getByRole('button', { name: 'Retry' }));
      await use(dialog.getByRole('button', { name: 'Retry' }));
      await untilState('succeeded');
      expect([timesSent(`Plan: ${intent}`), timesSent(`Apply: ${intent}`)]).toEqual([1, 2]);

      await use(page.getByRole('link', { name: 'timeline' }));
      await page.locator('.timeline [data-step="report"][data-state="succeeded"]').waitFor();
      await check('timeline');
      await use(page.getByRole('link', { name: 'audit' }));
      await page.locator('.audit li').nth(4).waitFor();
      expect(await page.locator('.audit li p').allTextContents()).toEqual([
        'start by planner',
        'answer by ana',
        'end',
        'retry by ben',
        'end',
      ]);
      expect(await page.locator('[data-type="answer"]').innerText()).toMatch(/approved\s+true\s+note\s+CHG-42/);
      await check('audit');
      expect(faults).toEqual([]);
      await close();
    });
  }),
);
