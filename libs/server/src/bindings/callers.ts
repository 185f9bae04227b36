import type { CallerRequest, CallerResolver, ResolvedCaller } from '../../../config/src/sections/http.js';
import { log, type A2atLogger } from '../../../platform/src/index.js';
import { ANONYMOUS_CALLER, isRecord, type Caller } from '../../../protocol/src/index.js';
import { Refusal } from './refusals.js';

const ID_FIELDS = ['id', 'sub', 'userId', 'username', 'clientId'];
const TENANT_FIELDS = ['tenant', 'tenantId'];

/** Tells who a request that the guards let in comes from. */
export class Callers {
  private hasWarned = false;

  constructor(
    private readonly resolver: CallerResolver | undefined,
    private readonly logger: A2atLogger,
  ) {}

  /** Callers without an id would share their tasks, so only a server that checks nothing takes them. */
  of(request: CallerRequest, isGuarded: boolean): Caller | Promise<Caller> {
    if (this.resolver) {
      return Promise.resolve(this.resolver(request)).then((resolved) => this.checked(resolved, isGuarded));
    }
    // Under Fastify, middleware sees only Node's request.
    const user = request.user ?? (request as { raw?: CallerRequest }).raw?.user;
    return this.checked(callerOfUser(user), isGuarded || user != null);
  }

  private checked(resolved: ResolvedCaller, needsId: boolean): Caller {
    const given = typeof resolved === 'object' ? resolved : { id: resolved };
    const id = textOf(given?.id);
    if (id) {
      const { claims = {}, tenant: named } = given as Partial<Caller>;
      const tenant = textOf(named);
      return tenant ? { id, tenant, claims } : { id, claims };
    }
    if (!needsId) return ANONYMOUS_CALLER;
    if (!this.hasWarned) {
      this.hasWarned = true;
      log(this.logger, 'warn', 'CALLER_UNKNOWN', {
        problem: 'A request passed the guards but has no caller id, and was refused',
        fix: `Give request.user one of ${ID_FIELDS.join(', ')}, or set server.resolveCaller. List a guard that does not authenticate in server.nonAuthenticatingGuards`,
      });
    }
    throw new Refusal('UNAUTHENTICATED', 'The request does not identify its caller');
  }
}

function callerOfUser(user: unknown): ResolvedCaller {
  if (!isRecord(user)) return textOf(user);
  const first = (fields: string[]) => fields.map((field) => textOf(user[field])).find(Boolean);
  return { id: first(ID_FIELDS) ?? '', tenant: first(TENANT_FIELDS), claims: user };
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint'
    ? String(value)
    : undefined;
}
