import { boolean, integer, object, pattern } from '../setting.js';

export const inspectorSection = {
  enabled: boolean('Serve the console of runs, and its JSON API.').or(false),
  path: pattern("Where the page is, below the app's global prefix.", {
    pattern: /^(?!.*\/\/)[\w.~/-]+$/,
    expected: 'a path such as /a2at/inspector',
  }).or('/a2at/inspector'),
  guards: object<readonly object[]>(
    "Guard classes or instances for the page, in code. They follow the app's global guards. A class that injects something must also be a provider of the app.",
  ),
  allCallers: boolean('Show a guarded viewer the runs of every caller, and not only their own.').or(false),
  actionsEnabled: boolean('Let a viewer whom a guard identifies answer, cancel and retry runs.').or(false),
  maxRuns: integer('Runs whose messages the console keeps in memory; the oldest ended one goes first.', 1, 1000).or(
    100,
  ),
};
