import { h, render } from 'preact';
import { useCallback, useRef, useState } from 'preact/hooks';
import { Trouble, useApi } from './api.js';
import { link, usePlace } from './place.js';
import { RunList } from './run-list.js';
import { RunScreen } from './run-screen.js';

/** @import { RunPage, SessionView } from '../src/views.js' */

function Console() {
  const place = usePlace();
  /** @type {{ data?: SessionView }} */
  const { data: session } = useApi('session', {}, 0);
  /** @type {{ data?: RunPage }} */
  const { data: waiting } = useApi('runs', { waiting: 'true', pageSize: 20 }, 3000);
  const lastList = useRef({});
  if (!place.run) lastList.current = place;
  const waitingCount = waiting?.runs.length ? `${waiting.runs.length}${waiting.nextPageToken ? '+' : ''}` : '';
  return [
    h(
      'header',
      { class: 'bar' },
      h('span', { class: 'brand' }, 'A2A-T'),
      h(
        'nav',
        { 'aria-label': 'Console' },
        link(place.run ? lastList.current : {}, {}, 'Runs'),
        waitingCount &&
          link({ state: 'waiting' }, { class: 'badge', 'data-state': 'waiting' }, `${waitingCount} waiting`),
      ),
      h('span', { class: 'viewer' }, [session?.viewer, session?.readOnly && 'read-only'].filter(Boolean).join(' · ')),
    ),
    place.run
      ? h(RunScreen, { key: place.run, id: place.run, place, session })
      : h(RunList, { place, session, waiting }),
  ];
}

function App() {
  const problems = useRef(/** @type {Map<string, string>} */ (new Map()));
  const [problem, setProblem] = useState('');
  const report = useCallback((/** @type {string} */ part, /** @type {string} */ text) => {
    if (text) problems.current.set(part, text);
    else problems.current.delete(part);
    setProblem([...problems.current.values()][0] ?? '');
  }, []);
  return h(
    Trouble.Provider,
    { value: report },
    h(Console, {}),
    h(
      'div',
      { class: 'trouble', role: 'alert' },
      problem && h('p', {}, h('b', {}, 'Not updating. '), `${problem}. Trying again…`),
    ),
  );
}

render(h(App, {}), document.body);
