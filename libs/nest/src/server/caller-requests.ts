import type { Caller } from '../../../protocol/src/index.js';
import type { AppResponse } from './app-http.js';

interface Served {
  readonly request: object;
  readonly response?: AppResponse;
}

/** Lets a message find its HTTP request again, by its caller. Only agents that need the request have one. */
export class CallerRequests {
  private readonly served = new WeakMap<Caller, Served>();

  /** The caller to serve the request with. */
  callerFor(caller: Caller, request: object, response: AppResponse): Caller {
    const own = { ...caller };
    this.served.set(own, { request, response });
    return own;
  }

  of(caller: Caller): Served {
    // A task that another replica began has no request here.
    return this.served.get(caller) ?? { request: { headers: {}, user: caller.claims } };
  }
}
