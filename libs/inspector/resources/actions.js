import { h } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { act } from './api.js';
import { nameOf, textOf, tryTitle } from './parts.js';

/** @import { RunView, WaitView } from '../src/views.js' */
/** @typedef {{ action: 'approve' | 'reject' | 'cancel' | 'retry', wait?: WaitView }} Asked */

const WORDS = {
  approve: { verb: 'Approve', effect: 'The run goes on with your answer.' },
  reject: { verb: 'Reject', effect: 'The workflow decides what follows a rejection.' },
  cancel: {
    verb: 'Cancel run',
    effect: 'Its remote tasks are cancelled, and steps with an undo are undone. A cancelled run cannot be retried.',
  },
  retry: {
    verb: 'Retry',
    effect: 'The run goes on from what failed. Work that succeeded, and was not undone, is not repeated.',
  },
};

/** Asks before it acts. @param {{ run: RunView, asked: Asked, viewer?: string, close: () => void }} props */
export function ActionDialog({ run, asked: { action, wait }, viewer, close }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const [progress, setProgress] = useState({ isBusy: false, problem: '' });
  useLayoutEffect(() => dialog.current?.showModal(), []);

  /** @param {Event} event */
  async function onSubmit(event) {
    event.preventDefault();
    if (progress.isBusy) return;
    const form = new FormData(/** @type {HTMLFormElement} */ (event.target));
    const value = { approved: action === 'approve', note: form.get('note') };
    const answer = wait && { key: wait.key, expiresAt: wait.expiresAt, value };
    setProgress({ isBusy: true, problem: '' });
    try {
      await act(
        wait ? 'resume' : action,
        run.executionId,
        answer ?? (action === 'retry' ? { resend: form.getAll('resend') } : {}),
      );
      dialog.current?.close();
      // The button that had the focus is about to go.
      document.querySelector('h1')?.focus();
    } catch (error) {
      setProgress({ isBusy: false, problem: /** @type {Error} */ (error).message });
    }
  }

  const { verb, effect } = WORDS[action];
  const isHarsh = action === 'reject' || action === 'cancel';
  return h(
    'dialog',
    { ref: dialog, onClose: close, 'aria-labelledby': 'question' },
    h(
      'form',
      { onSubmit },
      h('h2', { id: 'question' }, `${verb}: ${nameOf(run)}?`),
      wait?.prompt != null && h('pre', { tabIndex: 0 }, textOf(wait.prompt)),
      h('p', {}, effect),
      wait && h('label', {}, 'Note', h('textarea', { name: 'note', rows: 3, maxLength: 2000, autofocus: true })),
      action === 'retry' && run.unknown.length > 0 && unknownTries(run),
      h('p', { role: 'alert', class: 'problem' }, progress.problem),
      h(
        'div',
        { class: 'buttons' },
        h('small', {}, `Recorded as ${viewer}`),
        h('button', { type: 'button', onClick: () => dialog.current?.close() }, 'Back'),
        h('button', { class: isHarsh ? 'danger' : 'primary', 'aria-busy': progress.isBusy }, verb),
      ),
    ),
  );
}

/** @param {RunView} run */
function unknownTries({ unknown }) {
  return h(
    'fieldset',
    {},
    h('legend', {}, 'These may or may not have been done. Tick each that is safe to send again.'),
    unknown.map((each) =>
      h(
        'label',
        { key: each.taskId },
        h('input', { type: 'checkbox', name: 'resend', value: each.taskId }),
        `${each.step}: ${tryTitle(each)} (${each.agent})`,
      ),
    ),
  );
}
