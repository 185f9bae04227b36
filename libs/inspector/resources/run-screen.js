import { h } from 'preact';
import { useState } from 'preact/hooks';
import { ActionDialog } from './actions.js';
import { useApi } from './api.js';
import { Audit } from './audit.js';
import { Graph } from './graph.js';
import { badge, callerOf, elapsed, empty, nameOf, stateOf, textOf, time, Title, until } from './parts.js';
import { go, link } from './place.js';
import { StepPanel } from './step-panel.js';
import { Timeline } from './timeline.js';

/** @import { RunView, SessionView, WaitView } from '../src/views.js' */
/** @import { Place } from './place.js' */
/** @import { Asked } from './actions.js' */
/** @typedef {((asked: Asked) => void) | undefined} Ask */

const TABS = ['graph', 'timeline', 'audit'];
const SHOWN_WAITS = 20;
const hasRoomForPanel = matchMedia('(min-width: 900px)');

/** @param {{ id: string, place: Place, session?: SessionView }} props */
export function RunScreen({ id, place, session }) {
  /** @type {{ data?: RunView, refusal?: string }} */
  const { data: run, refusal } = useApi('run', { id }, 1000);
  const [asked, setAsked] = useState(/** @type {Asked | undefined} */ (undefined));
  if (!run) return h('main', { class: 'list' }, refusal && [h(Title, { text: 'Run not found' }), empty(refusal)]);

  const ask = session && !session.readOnly ? setAsked : undefined;
  const tab = TABS.find((each) => each === place.tab) ?? 'graph';
  // On a phone the panel would cover the notice that says what failed.
  const selected = Number(place.step ?? (hasRoomForPanel.matches ? run.cause?.step : undefined));
  const close = () => go({ ...place, step: run.cause && 'none' });
  const views = {
    graph: () => h(Graph, { run, place, selected }),
    timeline: () => h(Timeline, { run, place, selected }),
    audit: () => h(Audit, { run }),
  };
  return h(
    'main',
    { class: 'run' },
    h(
      'div',
      { class: 'overview' },
      heading(run, ask),
      h('div', { class: 'notices' }, notices(run, place, ask, session?.readOnly)),
      h(
        'nav',
        { class: 'tabs', 'aria-label': 'View' },
        TABS.map((each) => link({ ...place, tab: each }, { 'aria-current': each === tab }, each)),
      ),
      run.steps.length === 0 && tab !== 'audit'
        ? empty('This run ended before it had any steps.')
        : views[/** @type {keyof typeof views} */ (tab)](),
    ),
    run.steps[selected] && h(StepPanel, { key: selected, run, index: selected, takesFocus: 'step' in place, close }),
    asked && h(ActionDialog, { run, asked, viewer: session?.viewer, close: () => setAsked(undefined) }),
  );
}

/** @param {RunView} run @param {Ask} ask */
function heading(run, ask) {
  const facts = {
    Started: time(run.startedAt),
    Duration: elapsed(run),
    Caller: callerOf(run),
    ...(run.retries > 0 && { Retries: run.retries }),
    'Run id': h('code', {}, run.runId),
  };
  const isLive = run.state === 'running' || run.state === 'suspended';
  return h(
    'header',
    {},
    h(
      'div',
      { class: 'headline' },
      h(Title, { text: nameOf(run) }),
      h('span', { role: 'status' }, badge(stateOf(run)), run.phase === 'undoing' && badge('undoing')),
      ask && run.mayRetry && h('button', { class: 'primary', onClick: () => ask({ action: 'retry' }) }, 'Retry'),
      ask && isLive && h('button', { onClick: () => ask({ action: 'cancel' }) }, 'Cancel run'),
    ),
    run.intent && h('p', { class: 'intent', tabIndex: 0 }, run.intent),
    h(
      'dl',
      {},
      Object.entries(facts).map(([name, value]) => h('div', { key: name }, h('dt', {}, name), h('dd', {}, value))),
    ),
  );
}

/** @param {RunView} run @param {Place} place @param {Ask} ask @param {string} [readOnly] */
function notices(run, place, ask, readOnly) {
  const { cause, waiting, steps, missingControlPoint } = run;
  /** @param {number} step */
  const stepLink = (step) => link({ ...place, step }, {}, steps[step]?.name);
  const notUndone = steps.flatMap(({ undoing }, index) => (undoing?.failed ? [' ', stepLink(index)] : []));
  /** @param {WaitView} wait */
  const waitNotice = (wait) =>
    notice(
      'waiting',
      [`Waiting for ${wait.key} at `, stepLink(steps.findIndex(({ name }) => name === wait.step))],
      [
        wait.prompt != null && h('pre', { tabIndex: 0 }, textOf(wait.prompt)),
        h('small', {}, until(wait.expiresAt), readOnly && `. ${readOnly}.`),
      ],
      ask && [
        h('button', { class: 'primary', onClick: () => ask({ action: 'approve', wait }) }, 'Approve'),
        h('button', { onClick: () => ask({ action: 'reject', wait }) }, 'Reject'),
      ],
      wait.key,
    );
  const ending = `The run ${run.state === 'failed' ? 'failed' : 'was cancelled'}`;
  return [
    run.error !== undefined &&
      notice(run.state, cause ? [`${cause.culprit} failed at `, stepLink(cause.step)] : ending, [
        run.error !== ending && h('pre', { tabIndex: 0 }, run.error),
        h('small', {}, h('code', {}, run.errorCode)),
      ]),
    notUndone.length > 0 &&
      notice('failed', 'Some changes could not be undone', h('p', {}, 'They may still be in force:', notUndone)),
    missingControlPoint &&
      notice(
        'waiting',
        'No replica can go on with this run',
        h('p', {}, `It needs the control point ${missingControlPoint}.`),
      ),
    waiting.slice(0, SHOWN_WAITS).map(waitNotice),
    waiting.length > SHOWN_WAITS && h('small', {}, `${waiting.length - SHOWN_WAITS} more waits follow these.`),
    run.isPartial &&
      h('small', {}, "This run's earliest events are gone from memory, so its first steps may look skipped."),
  ];
}

/** @typedef {import('preact').ComponentChildren} Children */
/** @param {string} state @param {Children} title @param {Children} body @param {Children} [buttons] @param {string} [key] */
function notice(state, title, body, buttons, key) {
  return h(
    'div',
    { key, class: 'notice', 'data-state': state },
    h('div', {}, h('h2', {}, title), body),
    buttons && h('div', { class: 'buttons' }, buttons),
  );
}
