import { join } from 'node:path';
import { jest } from '@jest/globals';
import { CityNetwork } from '../../apps/spn-demo/src/city/city-network.js';
import { closing } from '../module/spec-support/boot.js';
import { describeWithBrowser, launchBrowser } from '../support/browser.js';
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
    // With A2AT_TEST_SCREENSHOTS naming a folder, the test leaves its pictures there.
    const folder = process.env.A2AT_TEST_SCREENSHOTS;
    const picture = (name) => folder && page.screenshot({ path: join(folder, `${name}.png`) });
    return { ...demo, page, seen, step, picture };
  }

  it('shows a run as it changes, without loading again', async () => {
    const { network, host, report, page, seen, step, picture } = await openInspector();
    await page.getByText('No workflow has run here yet').waitFor();
    const [releaseFirst, releaseSecond] = network.cities.map(hold);
    const answer = report();
    await step('diagnose_city1', 'running').waitFor();
    await step('merge', 'pending').waitFor();
    releaseFirst();
    await step('diagnose_city1', 'succeeded').waitFor();
    expect(await step('diagnose_city2', 'running').count()).toBe(1);
    await picture('running');
    releaseSecond();
    await answer;
    await step('open_ticket', 'skipped').waitFor();
    expect(await page.locator('.edge[data-edge="denied"]').getAttribute('data-to')).toBe('open_ticket');
    expect(await page.locator('.edge[data-edge="taken"]').count()).toBe(3);
    expect(seen.loads).toBe(1);

    await step('diagnose_city2', 'succeeded').click();
    await page.getByText('Negotiation 1: SPN Domain Agent City2 proposes').waitFor();
    expect(await page.locator('#step').innerText()).toMatch(/access_port.*GZ-PE7\/1\/2.*Guangzhou 广州/s);
    const titles = await page.locator('#step h3').allInnerTexts();
    expect(titles.map((title) => title.split(' +')[0]).filter((title) => !title.endsWith('working'))).toEqual([
      'Sent to SPN Domain Agent City2',
      'Negotiation 1: SPN Domain Agent City2 proposes',
      'Negotiation 1: answered',
      'SPN Domain Agent City2 succeeded',
    ]);
    expect(await page.locator('#run h2').innerText()).toBe('Cross-city diagnosis 跨城专线故障诊断');
    await picture('finished');
    expect(seen).toMatchObject({ origins: new Set([host.url]), errors: [] });
  });

  it("keeps a peer's markup as text and its secrets out, and says when it has lost the app", async () => {
    const { network, report, page, step, picture } = await openInspector();
    const markup = '<img src=x onerror="document.title=1"></pre><script>document.title=1</script>';
    jest.spyOn(network.cities[0].app.get(CityNetwork), 'measure').mockResolvedValue(undefined);
    await report(`SPN-1042 line is down ${markup} password=hunter2`);
    await step('diagnose_city1', 'failed').waitFor();
    expect(await page.locator('#step article').first().innerText()).toContain('a2a.task_failed');
    expect(await page.locator('#step').innerText()).toContain(`${markup} password=***`);
    expect([await page.title(), await page.locator('img').count()]).toEqual(['Runs · A2A-T', 0]);
    expect(await page.content()).not.toContain('hunter2');
    await picture('failed');

    await network.close();
    await page.getByText('not updating').waitFor();
  });
});
