import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const executablePath =
  process.env.A2AT_TEST_CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find((path) => existsSync(path));

/** `describe`, skipped visibly without a browser. CI must have one. */
export const describeWithBrowser = (title, body) =>
  executablePath || process.env.CI
    ? describe(title, body)
    : describe.skip(`${title} (needs chromium on PATH, or A2AT_TEST_CHROMIUM)`, () => it('runs', body));

export const launchBrowser = () =>
  chromium.launch({
    executablePath,
    args: ['--disable-background-networking', '--disable-component-update', '--disable-quic'],
  });

/** With A2AT_TEST_SCREENSHOTS naming a folder, leaves the page's pictures there, light and dark. */
export async function picture(page, name) {
  const folder = process.env.A2AT_TEST_SCREENSHOTS;
  for (const colorScheme of folder ? ['dark', 'light'] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) });
  }
}
