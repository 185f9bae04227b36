import { A2atError } from '../../protocol/src/index.js';
import { Backoff, backoffMs, retryAfterMs } from './backoff.js';

const options = { firstMs: 100, maxMs: 1_000 };
const asking = (retryAfter) => new A2atError('a2a.http.429', 'Busy', { details: { retryAfter } });

describe('back-off', () => {
  it.each([
    [1, 100],
    [2, 200],
    [4, 800],
    [5, 1_000],
    [5_000, 1_000],
  ])('spreads the pause after %i failures over the upper half of %i ms', (failures, stepMs) => {
    const pauses = Array.from({ length: 200 }, () => backoffMs(failures, options));
    expect(Math.min(...pauses)).toBeGreaterThanOrEqual(stepMs / 2);
    expect(Math.max(...pauses)).toBeLessThanOrEqual(stepMs);
    expect(new Set(pauses).size).toBeGreaterThan(1);
  });

  it('waits as long as Retry-After asks, up to a limit', () => {
    expect(backoffMs(1, options, asking('7'))).toBe(7_000);
    expect(backoffMs(1, options, asking('0'))).toBeGreaterThanOrEqual(50);
    expect(backoffMs(1, options, asking('999999999'))).toBe(3_600_000);
    expect(backoffMs(1, { ...options, maxRetryAfterMs: 2_000 }, asking('7'))).toBe(2_000);
  });

  it('reads Retry-After as seconds or as a date, and nothing else', () => {
    expect(retryAfterMs(' 1.5 ')).toBe(1_500);
    expect(retryAfterMs('Sun, 06 Nov 1994 08:49:37 GMT')).toBe(0);
    expect(retryAfterMs(new Date(Date.now() + 3_600_000).toUTCString())).toBeGreaterThan(3_000_000);
    for (const header of ['', '-1', 'soon', 'in 2099', undefined]) expect(retryAfterMs(header)).toBeUndefined();
  });

  it('starts over after a reset, and stops waiting at an abort', async () => {
    const backoff = new Backoff(options);
    for (let failures = 0; failures < 3; failures++) backoff.nextMs();
    expect(backoff.nextMs()).toBeGreaterThanOrEqual(400);
    backoff.reset();
    expect(backoff.nextMs()).toBeLessThanOrEqual(100);
    await expect(backoff.wait(AbortSignal.abort(), asking('60'))).rejects.toMatchObject({ code: 'workflow.cancelled' });
  });
});
