import { A2atError, AbortCode } from '../../protocol/src/index.js';

export const callTimeout = (agent: string, timeoutMs: number) =>
  new A2atError(AbortCode.timeout, `The call to ${JSON.stringify(agent)} did not end within ${timeoutMs} ms`);
