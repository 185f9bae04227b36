import { h } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useApi } from './api.js';
import { badge, count, duration, elapsed, empty, tallyOf, tryTitle, until } from './parts.js';

/** @import { Message, MessagesView, RunView, StepView, TryFilter, TryPage, TryView } from '../src/views.js' */

const FILTERS = { all: 'All', failed: 'Failed', open: 'In progress', undo: 'Undos' };
const FEW = 3;

/** @param {{ run: RunView, index: number, takesFocus: boolean, close: () => void }} props */
export function StepPanel({ run, index, takesFocus, close }) {
  const step = /** @type {StepView} */ (run.steps[index]);
  const heading = useRef(/** @type {HTMLHeadingElement | null} */ (null));
  const opener = useRef(/** @type {HTMLElement | null} */ (document.activeElement));
  useLayoutEffect(() => {
    if (takesFocus) heading.current?.focus({ preventScroll: true });
  }, []);
  const leave = () => {
    opener.current?.focus({ preventScroll: true });
    close();
  };
  const decided = step.next.filter(({ condition, onFailure }) => condition || onFailure);
  const edges = decided.map(({ to, condition, onFailure, taken, reason }) =>
    h(
      'li',
      {},
      h('b', {}, run.steps[to]?.name ?? 'End'),
      ` ${taken === undefined ? 'not decided' : taken ? 'taken' : 'denied'}`,
      h('small', {}, [onFailure && 'on failure', condition, reason].filter(Boolean).join(' · ')),
    ),
  );
  return h(
    'aside',
    {
      class: 'panel',
      'aria-label': 'Step',
      onKeyDown: (/** @type {KeyboardEvent} */ { key }) => key === 'Escape' && leave(),
    },
    h(
      'header',
      {},
      h('h2', { ref: heading, tabIndex: -1 }, step.name),
      h('button', { onClick: leave, 'aria-label': 'Close the step' }, '×'),
      h(
        'p',
        {},
        badge(step.state),
        h('small', {}, elapsed(step)),
        h('small', {}, step.agents.join(', ') || 'In this app'),
        h('small', {}, tallyOf(step)),
      ),
    ),
    step.error && h('pre', { class: 'notice', 'data-state': 'failed' }, step.error),
    h(Tries, { id: run.executionId, index, step }),
    edges.length > 0 && h('section', { class: 'edges' }, h('h3', {}, 'Next'), h('ul', {}, edges)),
  );
}

/** @param {{ id: string, index: number, step: StepView }} props */
function Tries({ id, index, step }) {
  const [{ only, offset }, setPage] = useState({ only: step.items && step.error ? 'failed' : 'all', offset: 0 });
  const isLive = step.startedAt !== undefined && (step.undoing ?? step).endedAt === undefined;
  /** @type {{ data?: TryPage }} */
  const { data } = useApi(
    'run/tries',
    { id, step: index, only, offset },
    isLive || step.state === 'running' ? 1000 : 0,
    JSON.stringify(step),
  );
  if (!data) return null;
  const { counts, tries, pageSize } = data;
  if (counts.all === 0) return empty(step.state === 'pending' ? 'This step has not begun.' : 'This step sent nothing.');
  const total = counts[/** @type {TryFilter} */ (only)];
  const filters = Object.entries(FILTERS).map(([name, text]) => {
    const number = counts[/** @type {TryFilter} */ (name)];
    const onClick = () => setPage({ only: name, offset: 0 });
    return (
      (number > 0 || name === only) &&
      h('button', { key: name, 'aria-pressed': name === only, onClick }, `${text} ${count(number)}`)
    );
  });
  /** @param {string} text @param {number} to */
  const turn = (text, to) =>
    h('button', { disabled: to < 0 || to >= total, onClick: () => setPage({ only, offset: to }) }, text);
  const firstFailed = tries.find(({ state }) => state === 'failed');
  return [
    (counts.all > FEW || only !== 'all') && h('div', { class: 'chips' }, filters),
    h(
      'div',
      {},
      tries.map((each) =>
        h(Try, { key: each.taskId, id, each, startsOpen: firstFailed ? each === firstFailed : total <= FEW }),
      ),
    ),
    (total > pageSize || offset > 0) &&
      h(
        'div',
        { class: 'pager' },
        h('small', {}, `${count(offset + 1)}–${count(offset + tries.length)} of ${count(total)}`),
        turn('Earlier', offset - pageSize),
        turn('Later', offset + pageSize),
      ),
  ];
}

/** @param {{ id: string, each: TryView, startsOpen: boolean }} props */
function Try({ id, each, startsOpen }) {
  const [isOpen, setOpen] = useState(startsOpen);
  /** @param {Event} event */
  const onToggle = (event) => setOpen(/** @type {HTMLDetailsElement} */ (event.target).open);
  return h(
    'details',
    { class: 'try', open: isOpen, onToggle, 'data-state': each.state },
    h(
      'summary',
      {},
      h('b', {}, tryTitle(each)),
      h('small', { class: 'state' }, each.outcomeUnknown ? 'outcome unknown' : each.state, ' · ', elapsed(each)),
      h('small', { class: 'clamp' }, each.wakesAt ? until(each.wakesAt) : !isOpen && each.summary),
    ),
    isOpen && h(Messages, { id, each }),
  );
}

/** @param {{ id: string, each: TryView }} props */
function Messages({ id, each }) {
  /** @type {{ data?: MessagesView }} */
  const { data } = useApi('run/messages', { id, task: each.taskId }, each.state === 'running' ? 1000 : 0, each.state);
  if (!data) return null;
  /** @param {Message} message */
  const article = ({ id: key, kind, title, body, at }) =>
    h(
      'article',
      { key, 'data-kind': kind },
      h('h3', {}, title, h('small', {}, `+${duration(at - (each.startedAt ?? at))}`)),
      body && h('pre', {}, body),
    );
  const progress = data.messages.filter(({ kind }) => kind === 'progress');
  return h(
    'div',
    { class: 'messages' },
    data.messages.filter(({ kind }) => kind !== 'progress').map(article),
    progress.length > 0 &&
      h(
        'details',
        { class: 'progress' },
        h(
          'summary',
          {},
          h(
            'small',
            {},
            `Progress (${progress.length}): ${progress.findLast(({ body }) => body)?.body.slice(0, 80) ?? 'working'}`,
          ),
        ),
        progress.map(article),
      ),
    data.dropped > 0 && h('small', {}, `${count(data.dropped)} messages were not kept. Progress gives way first.`),
    each.remoteTaskId && h('small', {}, "The agent's task: ", h('code', {}, each.remoteTaskId)),
  );
}
