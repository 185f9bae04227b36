import { jest } from '@jest/globals';
import { CityNetwork } from '../../apps/examples/spn-demo/src/city/city-network.js';
import { describeWithBrowser, launchBrowser, picture } from '../spec-support/browser.js';
import { closing } from '../spec-support/closing.js';
import { startDemo } from './spec-support/demo.js';

/** Holds a city's next measurement until the returned function is called. */
function hold({ app }) {
  const network = app.get(CityNetwork);
  let release;
  const released = new Promise((resolve) => (release = resolve));
  jest.spyOn(network, 'measure').mockImplementationOnce(async (...call) => {
    await released;
    return CityNetwork.prototype.measure.apply(network, call);
  });
  return release;
}

describeWithBrowser('the inspector in a browser', () => {
  async function openInspector() {
    const demo = await startDemo();
    const browser = await closing(launchBrowser());
    const page = await browser.newPage({ ignoreHTTPSErrors: true, viewport: { width: 1280, height: 720 } });
    const seen = { loads: 0, origins: new Set(), errors: [] };
    page.on('load', () => seen.loads++);
    page.on('request', (request) => seen.origins.add(new URL(request.url()).origin));
    page.on('console', (message) => message.type() === 'error' && seen.errors.push(message.text()));
    page.on('pageerror', (error) => seen.errors.push(error.message));
    await page.goto(`${demo.host.url}/a2at/inspector`);
    const step = (name, state) => page.locator(`[data-step="${name}"][data-state="${state}"]`);
    return { ...demo, page, seen, step, openRun: () => page.locator('.runs a').click() };
  }

  it('shows a run as it changes, without loading again', async () => {
    const { network, host, report, page, seen, step, openRun } = await openInspector();
    await page.getByText('No workflow has run yet').waitFor();
    const [releaseFirst, releaseSecond] = network.cities.map(hold);
    const answer = report();
    await openRun();
    await step('diagnose_city1', 'running').waitFor();
    await step('merge', 'pending').waitFor();
    releaseFirst();
    await step('diagnose_city1', 'succeeded').waitFor();
    expect(await step('diagnose_city2', 'running').count()).toBe(1);
    releaseSecond();
    await answer;
    await step('open_ticket', 'skipped').waitFor();
    const edges = async (look) =>
      (await page.locator(`[data-edge="${look}"] .head`).getAttribute('d')).split('z').length - 1;
    expect(await edges('denied')).toBe(1);
    expect(await edges('taken')).toBe(3);
    expect(seen.loads).toBe(1);

    await step('diagnose_city2', 'succeeded').click();
    await page.getByText('Negotiation 1: SPN Domain Agent City2 proposes').waitFor();
    expect(await page.locator('.panel').innerText()).toMatch(/access_port.*GZ-PE7\/1\/2.*Guangzhou 广州/s);
    const titles = await page.locator('.messages > article h3').allInnerTexts();
    expect(titles.map((title) => title.split('\n')[0])).toEqual([
      'Sent to SPN Domain Agent City2',
      'Negotiation 1: SPN Domain Agent City2 proposes',
      'Negotiation 1: answered',
      'SPN Domain Agent City2 succeeded',
    ]);
    expect(await page.locator('h1').innerText()).toBe('Cross-city diagnosis 跨城专线故障诊断');
    await picture(page, 'demo');
    expect(seen).toMatchObject({ origins: new Set([host.url]), errors: [] });
  });

  it("keeps a peer's markup as text and its secrets out", async () => {
    const { network, report, page, step, openRun } = await openInspector();
    const markup = '<img src=x onerror="document.title=1"></pre><script>document.title=1</script>';
    jest.spyOn(network.cities[0].app.get(CityNetwork), 'measure').mockResolvedValue(undefined);
    await report(`SPN-1042 line is down ${markup} password=hunter2`);
    await openRun();
    await step('diagnose_city1', 'failed').waitFor();
    expect(await page.locator('[data-kind="error"]').innerText()).toContain('a2a.task_failed');
    expect(await page.locator('.panel').innerText()).toContain(`${markup} password=***`);
    expect([await page.title(), await page.locator('img').count()]).toEqual([expect.stringMatching(/A2A-T$/), 0]);
    expect(await page.content()).not.toContain('hunter2');
  });
});
