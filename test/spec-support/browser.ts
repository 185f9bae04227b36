import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { findProgram } from '../../apps/rigs/local-servers/src/programs.js';
import { describeIf } from './skipping.js';

const executablePath =
  process.env.A2AT_TEST_CHROMIUM ??
  ['chromium', 'chromium-browser', 'google-chrome'].map((name) => findProgram(name)).find(Boolean);

/** `describe`, skipped visibly without a browser. CI must have one. */
export const describeWithBrowser = describeIf(
  executablePath || process.env.CI,
  'chromium on PATH, or A2AT_TEST_CHROMIUM',
);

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
