// How smooth the console is with a run of 1,000 steps and one of 10,000 items, in Chromium: `npm run bench:console`.
// With A2AT_STORE_URL set, the runs are read from PostgreSQL.
/* global document, requestAnimationFrame, WheelEvent */
import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { A2atModule, WorkflowRunner } from '../libs/nest/src/public.js';
import { inspector, local, Operations } from '../test/console/spec-support/operations.js';
import { openConsole } from '../test/console/spec-support/pages.js';
import { launchBrowser } from '../test/spec-support/browser.js';

class AppModule {}
const options = { configFile: false, ignoreEnv: true, inspector, store: { url: process.env.A2AT_STORE_URL } };
Module({ imports: [A2atModule.forRoot(options)], providers: [Operations] })(AppModule);
const app = await NestFactory.create(AppModule, { logger: ['error'] });
await app.listen(0, '127.0.0.1');

const range = (length) => Array.from({ length }, (_, index) => index);
const run = async (steps, context) =>
  (await app.get(WorkflowRunner).run({ workflow: { id: 'large', steps }, context })).executionId;
const nextOf = (index) => [index + 10, index + 11].filter((next) => next < 1000 && next % 10 >= index % 10);
const manySteps = await run(
  range(1000).map((index) =>
    local(
      `step ${index}`,
      'Check',
      nextOf(index).map((next) => `step ${next}`),
    ),
  ),
);
const manyItems = await run(
  [{ ...local('apply', 'Check'), policy: { for_each: { concurrency: 100 } } }],
  range(10_000),
);

const browser = await launchBrowser();
const { page } = await openConsole(browser, await app.getUrl());
const rows = {};

/** From a click or a link until what it asks for is painted. */
async function timeUntil(name, selector, { click, query }) {
  const ms = await page.evaluate(
    async ([selector, click, query]) => {
      const began = performance.now();
      if (click) document.querySelector(click).click();
      else (await import('./inspector/assets/place.js')).go(query);
      while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
      await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
      return performance.now() - began;
    },
    [selector, click, query],
  );
  rows[name] = `${Math.round(ms)} ms`;
}

async function timeFrames(name, selector, ctrlKey = false) {
  const frames = await page.evaluate(
    async ([selector, ctrlKey]) => {
      const [element, times] = [document.querySelector(selector), []];
      for (let frame = 0; frame <= 100; frame++) {
        element.dispatchEvent(new WheelEvent('wheel', { deltaY: -2, ctrlKey, clientX: 600, clientY: 400 }));
        element.scrollTop += 100;
        times.push(await new Promise(requestAnimationFrame));
      }
      return times.slice(1).map((time, index) => time - times[index]);
    },
    [selector, ctrlKey],
  );
  frames.sort((a, b) => a - b);
  rows[name] = `${Math.round(frames[50])} ms a frame, ${Math.round(frames[95])} ms at p95`;
}

await timeUntil('1,000 steps: open', '[data-step]', { query: { run: manySteps } });
await timeFrames('1,000 steps: pan', '.frame');
await timeFrames('1,000 steps: zoom', '.frame', true);
await timeUntil('1,000 steps: open a step', '.messages', { click: '[data-step="step 500"]' });
await timeUntil('1,000 steps: timeline', '.timeline', { click: '.tabs a:nth-child(2)' });
await timeFrames('1,000 steps: scroll the timeline', '.timeline');
await timeUntil('10,000 items: open', '[data-step="apply"]', { query: { run: manyItems } });
await timeUntil('10,000 items: open the step', '.try', { click: '[data-step]' });
await timeUntil('10,000 items: next page', '.pager button:not(:disabled) + button', {
  click: '.pager button + button',
});
console.table(rows);
await browser.close();
await app.close();
