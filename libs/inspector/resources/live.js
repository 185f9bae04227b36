// @ts-check
// Asks for the page again and patches what changed. Polling passes every gateway and guard that the page itself did.
const INTERVAL_MS = 500;
const TIMEOUT_MS = 10_000;

/**
 * Changes nodes in place, so that a click, the focus and a text selection outlive an update.
 * @param {ChildNode} shown
 * @param {ChildNode} fresh
 */
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element && fresh instanceof Element) || shown.nodeName !== fresh.nodeName) {
    shown.replaceWith(fresh);
    return;
  }
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
  const before = [...shown.childNodes];
  const after = [...fresh.childNodes];
  for (const [index, child] of after.entries()) {
    const old = before[index];
    if (old) patch(old, child);
    else shown.append(child);
  }
  for (const surplus of before.slice(after.length)) surplus.remove();
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS), redirect: 'error' });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  for (const pane of document.querySelectorAll('[data-live]')) patch(pane, page.getElementById(pane.id) ?? pane);
}

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
  if (document.hidden) continue;
  const [{ status }] = await Promise.allSettled([refresh()]);
  document.getElementById('offline')?.toggleAttribute('hidden', status === 'fulfilled');
}
