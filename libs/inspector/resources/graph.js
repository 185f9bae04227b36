import { h } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { layoutOf, pathOf } from './graph-layout.js';
import { PanZoom } from './pan-zoom.js';
import { count, elapsed, tallyOf } from './parts.js';
import { link } from './place.js';

/** @import { RunView, StepView } from '../src/views.js' */
/** @import { Place } from './place.js' */
/** @typedef {ReturnType<typeof layoutOf>} Layout */

const ZOOM = 1.3;
const READABLE_SCALE = 0.7;
const LOOKS = ['open', 'denied', 'taken', 'failure', 'selected'];
/** @type {Record<string, number>} */
const STRIDES = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** @param {{ run: RunView, place: Place, selected: number }} props */
export function Graph({ run: { steps }, place, selected }) {
  const frame = useRef(/** @type {HTMLDivElement | null} */ (null));
  const canvas = useRef(/** @type {HTMLDivElement | null} */ (null));
  const view = useRef(/** @type {PanZoom | undefined} */ (undefined));
  const [size, setSize] = useState(/** @type {{ width: number, height: number } | undefined} */ (undefined));
  // The graph is laid out for its first frame, and again only on Fit: a viewer would lose track of steps that moved by
  // themselves.
  const layout = useMemo(() => size && layoutOf(steps, size), [size]);
  const measure = () => setSize({ width: frame.current?.clientWidth || 1, height: frame.current?.clientHeight || 1 });
  const nodeAt = (/** @type {number} */ index) => canvas.current?.querySelectorAll('a')[index];

  useLayoutEffect(() => {
    if (frame.current && canvas.current) view.current = new PanZoom(frame.current, canvas.current);
    measure();
  }, []);
  useLayoutEffect(() => layout && view.current?.fit(), [layout]);
  const hasPanel = Boolean(steps[selected]);
  useLayoutEffect(() => {
    // Opening the panel makes the frame narrower, so the graph is fitted again.
    if (layout && !view.current?.wasMoved) view.current?.fit(hasPanel ? READABLE_SCALE : 0);
    const node = nodeAt(selected);
    if (node) view.current?.reveal(node);
  }, [hasPanel && selected, Boolean(layout)]);

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const stride = STRIDES[event.key];
    const from = Number(/** @type {HTMLElement} */ (event.target).dataset.index);
    if (stride) nodeAt(from + stride)?.focus({ preventScroll: true });
    else if (event.key === '+' || event.key === '=') view.current?.zoom(ZOOM);
    else if (event.key === '-') view.current?.zoom(1 / ZOOM);
    else return;
    event.preventDefault();
  }
  /** @param {FocusEvent} event */
  function onFocusIn({ target }) {
    if (target instanceof Element && target.matches('a:focus-visible')) view.current?.reveal(target);
  }

  /** @param {string} label @param {string} text @param {() => void} onClick */
  const control = (label, text, onClick) => h('button', { 'aria-label': label, title: label, onClick }, text);
  const style = layout && { width: `${layout.width}px`, height: `${layout.height}px`, '--lines': layout.lines };
  return h(
    'section',
    { class: 'graph', 'aria-label': 'Graph. The arrow keys go from step to step.', onKeyDown, onFocusIn },
    h(
      'div',
      { class: 'frame', ref: frame },
      h(
        'div',
        { class: 'canvas', ref: canvas, style },
        layout && edges(steps, layout, selected),
        layout && steps.map((step, index) => node(step, index, layout, place, selected, hasPanel ? selected : 0)),
      ),
    ),
    h(
      'div',
      { class: 'controls' },
      control('Zoom out', '−', () => view.current?.zoom(1 / ZOOM)),
      control('Zoom in', '+', () => view.current?.zoom(ZOOM)),
      control('Fit the whole graph', 'Fit', measure),
    ),
  );
}

/**
 * @param {StepView} step @param {number} index @param {Layout} layout @param {Place} place
 * @param {number} selected @param {number} tabStop
 */
function node(step, index, { cells }, place, selected, tabStop) {
  const { name, state } = step;
  const { x, y, width, height } = cells[index] ?? {};
  return link(
    { ...place, step: index },
    {
      ...{ key: index, title: name, draggable: false, tabIndex: index === tabStop ? 0 : -1 },
      ...{ 'data-index': index, 'data-step': name, 'data-state': state, 'aria-current': index === selected },
      style: { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` },
    },
    h('b', {}, name),
    h('small', {}, h('span', { class: 'state' }, state), step.items ? tallyOf(step) : elapsed(step)),
  );
}

/**
 * One path for each look, however many edges have it. Edges end at a group's box, but for those of a selected member.
 * @param {readonly StepView[]} steps @param {Layout} layout @param {number} selected
 */
function edges(steps, { cells, groups, width, height }, selected) {
  const looks = new Map(LOOKS.map((look) => [look, /** @type {Map<string, string>} */ (new Map())]));
  for (const [index, { next }] of steps.entries()) {
    for (const { to, taken, onFailure, condition } of next) {
      const [from, target] = [cells[index], cells[to]];
      if (!from || (!target && !condition && next.length === 1)) continue;
      const isSelected = index === selected || to === selected;
      const isExact = isSelected && cells[selected]?.group;
      const { line, head } = isExact ? pathOf(from, target) : pathOf(from.group ?? from, target?.group ?? target);
      const plain = taken === undefined ? 'open' : !taken ? 'denied' : onFailure ? 'failure' : 'taken';
      looks.get(isSelected && plain === 'taken' ? 'selected' : plain)?.set(line, head);
    }
  }
  const boxes = groups.map(({ count: members, ...box }) => [
    h('rect', { ...box, rx: 12 }),
    h('text', { x: box.x + 12, y: box.y + 19 }, `${count(members)} steps in parallel`),
  ]);
  const paths = [...looks].map(([look, drawn]) =>
    h(
      'g',
      { 'data-edge': look },
      h('path', { d: [...drawn.keys()].join('') }),
      h('path', { class: 'head', d: [...drawn.values()].join('') }),
    ),
  );
  return h('svg', { width, height, 'aria-hidden': true }, boxes, paths);
}
