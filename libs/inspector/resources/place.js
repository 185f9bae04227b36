// Where the viewer is: filters, run, tab and step all live in the page's query, so that any view can be shared.
import { h } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { searchOf } from './api.js';

/** @import { Query } from './api.js' */
/** @typedef {Record<string, string | undefined>} Place */

/** @returns {Place} */
export const here = () => Object.fromEntries(new URLSearchParams(location.search));

/** @param {Query} place @param {{ replace?: boolean }} [options] */
export function go(place, { replace = false } = {}) {
  history[replace ? 'replaceState' : 'pushState'](null, '', searchOf(place));
  dispatchEvent(new Event('popstate'));
}

export function usePlace() {
  const [place, setPlace] = useState(here);
  useEffect(() => {
    const update = () => setPlace(here());
    addEventListener('popstate', update);
    return () => removeEventListener('popstate', update);
  }, []);
  return place;
}

/**
 * A real link that opens in place.
 * @param {Query} to
 * @param {Record<string, unknown>} attributes
 * @param {import('preact').ComponentChildren[]} children
 */
export function link(to, attributes, ...children) {
  /** @param {MouseEvent} event */
  const onClick = (event) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(to);
  };
  return h('a', { ...attributes, href: searchOf(to), onClick }, ...children);
}
