import { h } from 'preact';
import { useState } from 'preact/hooks';
import { useApi } from './api.js';
import { count, empty, time } from './parts.js';

/** @import { AuditView, RunView } from '../src/views.js' */

const SHOWN_UNDOS = 100;

/** @param {{ run: RunView }} props */
export function Audit({ run }) {
  const [undoLimit, setUndoLimit] = useState(SHOWN_UNDOS);
  const version = [run.state, run.retries, run.phase, run.waiting.length].join();
  /** @type {{ data?: AuditView, refusal?: string }} */
  const { data, refusal } = useApi('run/audit', { id: run.executionId }, run.state === 'running' ? 3000 : 0, version);
  if (!data) return empty(refusal ?? '');
  // A run may have thousands of undos, which must not bury what people did.
  let undos = 0;
  const shown = data.audit.filter(({ type }) => type !== 'undo' || ++undos <= undoLimit);
  const rows = shown.map(({ at, type, actor, ...details }) =>
    h(
      'li',
      { 'data-type': type },
      time(at),
      h('p', {}, h('b', {}, type), actor && [' by ', h('b', {}, actor)]),
      h(
        'dl',
        {},
        detailsOf(details).map(([name, text]) => h('div', {}, h('dt', {}, name), h('dd', {}, text))),
      ),
    ),
  );
  return h(
    'section',
    { class: 'audit', 'aria-label': 'Audit trail', tabIndex: 0 },
    h('ol', {}, rows),
    undos > undoLimit &&
      h('button', { onClick: () => setUndoLimit(undoLimit * 5) }, `Show more of ${count(undos)} undos`),
  );
}

/** An answer's own fields, such as its note, stand beside the entry's. @param {{ value?: unknown }} details */
function detailsOf({ value, ...rest }) {
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
  return [...Object.entries(rest), ...Object.entries(isObject ? value : { value })]
    .filter(([, field]) => field !== undefined && field !== '' && !(Array.isArray(field) && field.length === 0))
    .map(([name, field]) => [name, typeof field === 'string' ? field : JSON.stringify(field)]);
}
