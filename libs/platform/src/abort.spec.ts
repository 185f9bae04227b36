import { jest } from '@jest/globals';
import { AbortScope, abortable, sleep } from './abort.js';
import { loadOptionalPeer } from './optional-peer.js';

describe('AbortScope', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  it('tells a deadline from a cancel', () => {
    const parent = new AbortController();
    const timed = new AbortScope({ parents: [parent.signal], timeoutMs: 10 });
    const cancelled = new AbortScope({ parents: [parent.signal], timeoutMs: 20 });
    jest.advanceTimersByTime(10);
    parent.abort('why');
    expect(timed.signal.reason.code).toBe('workflow.timeout');
    expect(cancelled.signal.reason).toMatchObject({ code: 'workflow.cancelled', cause: 'why' });
    expect(jest.getTimerCount()).toBe(0);
  });

  it('is aborted at once under an aborted parent, and never once disposed of', () => {
    expect(new AbortScope({ parents: [AbortSignal.abort()], timeoutMs: 10 }).signal.aborted).toBe(true);
    const parent = new AbortController();
    const scope = new AbortScope({ parents: [parent.signal], timeoutMs: 10 });
    scope.dispose();
    parent.abort();
    expect([scope.signal.aborted, jest.getTimerCount()]).toEqual([false, 0]);
  });

  it('ends a sleep, and a wait for work that ignores it', async () => {
    const parent = new AbortController();
    const waits = Promise.allSettled([sleep(1000, parent.signal), abortable(new Promise(() => {}), parent.signal)]);
    parent.abort();
    expect((await waits).map(({ reason }) => reason.code)).toEqual(['workflow.cancelled', 'workflow.cancelled']);
    expect(jest.getTimerCount()).toBe(0);
  });
});

describe('loadOptionalPeer', () => {
  it('names the install command of a missing package', async () => {
    await expect(loadOptionalPeer('Magic', 'no-such-package', () => import('no-such-package'))).rejects.toMatchObject({
      code: 'dependency.missing',
      message: 'Magic needs more packages. Run: npm install no-such-package',
    });
  });
});
