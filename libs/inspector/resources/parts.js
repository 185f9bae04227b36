import { h } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

/** @import { ListedRun, StepView, TryName } from '../src/views.js' */

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.max(0, ms) / 1000;
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (hours < 1) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  return hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** In the viewer's zone, with UTC in its tooltip. @param {number} at */
export function time(at) {
  const utc = new Date(at).toISOString();
  return h('time', { dateTime: utc, title: utc }, clock.format(at));
}

/** @param {boolean} isTicking */
export function useNow(isTicking) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => tick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return Date.now();
}

/** The time between two moments, where a missing one is the present. @param {{ from?: number, to?: number }} props */
export function Span({ from, to }) {
  const now = useNow(from === undefined || to === undefined);
  return duration((to ?? now) - (from ?? now));
}

/** @param {{ startedAt?: number, endedAt?: number }} timed */
export const elapsed = ({ startedAt, endedAt }) =>
  startedAt === undefined ? null : h(Span, { from: startedAt, to: endedAt });

/** @param {number} at */
export const until = (at) => ['until ', time(at), ' (', h(Span, { to: at }), ' left)'];

/** @param {string} state */
export const badge = (state) => h('span', { class: 'badge', 'data-state': state }, state);

/** @param {ListedRun} run */
export const stateOf = ({ state, waiting }) =>
  waiting.length > 0 ? 'waiting' : state === 'suspended' ? 'sleeping' : state;

/** @param {ListedRun} run */
export const nameOf = ({ workflow }) => workflow.name || workflow.id || 'Unnamed workflow';

/** @param {ListedRun} run */
export const callerOf = ({ caller }) => [caller.id || 'anonymous', caller.tenant].filter(Boolean).join(' · ');

/** @param {unknown} value */
export const textOf = (value) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

/** @param {number} number */
export const count = (number) => number.toLocaleString();

/** @param {StepView} step */
export function tallyOf({ state, items, undoing }) {
  const isDoneAgain = state === 'succeeded' || (state === 'running' && undoing?.endedAt !== undefined);
  if (undoing && !isDoneAgain)
    return `${count(undoing.done)} undone${undoing.failed ? `, ${count(undoing.failed)} not` : ''}`;
  return items && `${count(items.done)} of ${count(items.total)}`;
}

/** @param {TryName} name */
export function tryTitle({ task, agent, itemIndex, attempt = 1, undo }) {
  const marks = [undo && 'Undo', itemIndex !== undefined && `Item ${itemIndex}`, task || agent || 'Subtask'];
  return [...marks, attempt > 1 && `try ${attempt}`].filter(Boolean).join(' · ');
}

/** @param {string} text */
export const empty = (text) => h('p', { class: 'empty' }, text);

/** A screen's heading. It takes the focus, which the link that led here has taken with it. @param {{ text: string }} props */
export function Title({ text }) {
  const heading = useRef(/** @type {HTMLHeadingElement | null} */ (null));
  useEffect(() => {
    document.title = `${text} · A2A-T`;
    if (document.activeElement === document.body) heading.current?.focus();
  }, [text]);
  return h('h1', { ref: heading, tabIndex: -1 }, text);
}
