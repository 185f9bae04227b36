import { h } from 'preact';
import { duration, elapsed, useNow } from './parts.js';
import { link } from './place.js';

/** @import { RunView } from '../src/views.js' */
/** @import { Place } from './place.js' */

/** @param {{ run: RunView, place: Place, selected: number }} props */
export function Timeline({ run, place, selected }) {
  const now = useNow(run.endedAt === undefined);
  const end = run.endedAt ?? now;
  const total = Math.max(1, end - run.startedAt);
  /** @param {string} state @param {{ startedAt?: number, endedAt?: number }} timed */
  const bar = (state, { startedAt, endedAt = end }) => {
    if (startedAt === undefined) return null;
    const [left, width] = [startedAt - run.startedAt, endedAt - startedAt].map((ms) => `${(100 * ms) / total}%`);
    return h('i', { 'data-state': state, style: { left, width } });
  };
  const rows = run.steps.map((step, index) =>
    link(
      { ...place, step: index },
      { key: index, 'data-step': step.name, 'data-state': step.state, 'aria-current': index === selected },
      h('span', {}, h('b', {}, step.name), h('small', { class: 'state' }, step.state)),
      h(
        'span',
        { class: 'track' },
        bar(step.state === 'undone' ? 'succeeded' : step.state, step),
        step.undoing && bar('undone', step.undoing),
      ),
      h('small', {}, step.endedAt === undefined ? elapsed(step) : duration(step.endedAt - (step.startedAt ?? 0))),
    ),
  );
  const ticks = [0, 0.5, 1].map((share) => h('small', {}, share ? duration(total * share) : '0'));
  return h(
    'section',
    { class: 'timeline', 'aria-label': 'Timeline' },
    h('div', { class: 'axis', 'aria-hidden': true }, h('span', {}), h('span', {}, ticks)),
    rows,
  );
}
