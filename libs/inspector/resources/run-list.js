import { h } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { useApi } from './api.js';
import { badge, callerOf, elapsed, empty, nameOf, stateOf, time, Title, until } from './parts.js';
import { go, here, link } from './place.js';

/** @import { ListedRun, RunPage, SessionView } from '../src/views.js' */
/** @import { Place } from './place.js' */

const STATES = ['running', 'waiting', 'suspended', 'failed', 'succeeded', 'cancelled'];
const PERIODS = { 1: 'Last hour', 12: 'Last 12 hours', 24: 'Last 24 hours', 168: 'Last 7 days', 720: 'Last 30 days' };
const SHOWN_WAITS = 3;
const TYPING_MS = 250;

/** @param {Place} change @param {boolean} [replace] */
const filterBy = (change, replace) => go({ ...here(), page: undefined, ...change }, { replace });

/** @param {{ place: Place, session?: SessionView, waiting?: RunPage }} props */
export function RunList({ place, session, waiting }) {
  const { state, text, workflow, caller, tenant, hours, page } = place;
  const since = useMemo(() => new Date(Date.now() - Number(hours) * 3_600_000).toJSON() ?? undefined, [hours]);
  const byState = state === 'waiting' ? { waiting: 'true' } : { state };
  /** @type {{ data?: RunPage, refusal?: string }} */
  const { data, refusal } = useApi(
    'runs',
    { ...byState, text, workflow, caller, tenant, since, pageToken: page },
    2000,
  );
  const isFiltered = Boolean(state || text || workflow || caller || hours || page);
  const workflows = [...new Set(data?.runs.map((run) => run.workflow.id))];
  return h(
    'main',
    { class: 'list' },
    h(Title, { text: 'Runs' }),
    !isFiltered && waiting && waitingRuns(waiting.runs),
    h(
      'div',
      { class: 'filters', role: 'search' },
      h(Field, { name: 'text', label: 'Search', hint: 'Intent, workflow or run id', value: text }),
      h(Field, { name: 'workflow', label: 'Workflow', hint: 'Any id', value: workflow, choices: workflows }),
      session?.seesAllCallers && h(Field, { name: 'caller', label: 'Caller', hint: 'Anybody', value: caller }),
      session?.seesAllCallers && caller && h(Field, { name: 'tenant', label: 'Tenant', hint: 'None', value: tenant }),
      periodField(hours),
    ),
    h(
      'nav',
      { class: 'chips', 'aria-label': 'State' },
      [undefined, ...STATES].map((each) =>
        link({ ...place, page: undefined, state: each }, { 'aria-current': each === state }, each ?? 'all'),
      ),
    ),
    refusal && empty(refusal),
    data &&
      (data.runs.length > 0 ? table(data.runs) : empty(isFiltered ? 'No run matches.' : 'No workflow has run yet.')),
    h(
      'div',
      { class: 'pager' },
      page && link({ ...place, page: undefined }, { class: 'button' }, 'Newest'),
      data?.nextPageToken && link({ ...place, page: data.nextPageToken }, { class: 'button' }, 'Older'),
    ),
  );
}

/** @param {{ name: string, label: string, hint: string, value?: string, choices?: string[] }} props */
function Field({ name, label, hint, value = '', choices }) {
  const [typed, setTyped] = useState(value);
  useEffect(() => setTyped((old) => (old.trim() === value ? old : value)), [value]);
  useEffect(() => {
    const timer = typed.trim() === value ? undefined : setTimeout(filterBy, TYPING_MS, { [name]: typed.trim() }, true);
    return () => clearTimeout(timer);
  }, [typed]);
  /** @param {Event} event */
  const onInput = (event) => setTyped(/** @type {HTMLInputElement} */ (event.target).value);
  const list = choices && `${name}-choices`;
  return h(
    'label',
    { class: name },
    label,
    h('input', { type: 'search', placeholder: hint, value: typed, list, onInput }),
    choices &&
      h(
        'datalist',
        { id: list },
        choices.map((choice) => h('option', { value: choice })),
      ),
  );
}

/** @param {string} [hours] */
function periodField(hours = '') {
  /** @param {Event} event */
  const onChange = (event) => filterBy({ hours: /** @type {HTMLSelectElement} */ (event.target).value });
  const options = [['', 'Any time'], ...Object.entries(PERIODS)].map(([value, text]) => h('option', { value }, text));
  return h('label', {}, 'Started', h('select', { value: hours, onChange }, options));
}

/** @param {readonly ListedRun[]} runs */
function waitingRuns(runs) {
  if (runs.length === 0) return null;
  const cards = runs
    .slice(0, SHOWN_WAITS)
    .map((run) =>
      link(
        { run: run.executionId },
        { key: run.executionId, class: 'notice', 'data-state': 'waiting' },
        h('b', {}, nameOf(run)),
        h('span', { class: 'clamp' }, run.intent),
        h('small', {}, outcomeOf(run)),
      ),
    );
  return h(
    'section',
    { class: 'waits' },
    h('h2', {}, 'Waiting for a person ', runs.length > SHOWN_WAITS && link({ state: 'waiting' }, {}, 'See all')),
    h('div', {}, cards),
  );
}

/** @param {ListedRun} run */
function outcomeOf({ waiting: [wait], error }) {
  return wait ? [`Waits for ${wait.key} `, until(wait.expiresAt)] : error;
}

/** @param {readonly ListedRun[]} runs */
function table(runs) {
  const headings = ['State', 'Workflow and intent', 'Caller', 'Started', 'Duration'];
  const rows = runs.map((run) =>
    h(
      'tr',
      { key: run.executionId, 'data-state': stateOf(run) },
      h('td', {}, badge(stateOf(run))),
      h(
        'td',
        {},
        link({ run: run.executionId }, {}, h('b', {}, nameOf(run)), ' ', h('span', { class: 'clamp' }, run.intent)),
        h('small', { class: 'clamp outcome' }, outcomeOf(run)),
      ),
      h(
        'td',
        {},
        callerOf(run),
        h('code', { title: run.runId }, run.runId === run.executionId ? run.runId.slice(0, 8) : run.runId),
      ),
      h('td', {}, time(run.startedAt)),
      h('td', {}, elapsed(run)),
    ),
  );
  return h(
    'table',
    { class: 'runs' },
    h(
      'thead',
      {},
      h(
        'tr',
        {},
        headings.map((text) => h('th', {}, text)),
      ),
    ),
    h('tbody', {}, rows),
  );
}
