import axe from 'axe-core';
import { picture } from '../../spec-support/browser.js';

export const LAPTOP = { viewport: { width: 1366, height: 768 } };
export const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true };

/** A page of the console, signed in. `faults` has what its scripts threw and what its CSP refused. */
export async function openConsole(browser, url, { device = LAPTOP, operator = 'ana', query = '' } = {}) {
  const context = await browser.newContext(device);
  await context.addCookies([{ name: 'operator', value: operator, url }]);
  const page = await context.newPage();
  page.setDefaultTimeout(20_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
  await page.goto(`${url}/a2at/inspector${query}`);
  return { page, faults, close: () => context.close() };
}

/** Holds the screen to axe's serious rules in one colour scheme, and to the width of its window. */
export async function checkScreen(page, name, colorScheme) {
  await picture(page, name);
  await page.emulateMedia({ colorScheme });
  if (!(await page.evaluate('Boolean(window.axe)'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(`axe.run({ resultTypes: ['violations'] })`);
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(serious.map(({ id, nodes }) => `${name}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(page.viewportSize().width);
}

export async function isInView(page, locator) {
  const [box, { width, height }] = [await locator.boundingBox(), page.viewportSize()];
  return box.x >= 0 && box.y >= 0 && box.x + box.width <= width && box.y + box.height <= height;
}
