import type { IncomingMessage, ServerResponse } from 'node:http';
import {
  Controller,
  Inject,
  Injectable,
  Req,
  RequestMapping,
  RequestMethod,
  Res,
  UseGuards,
  VERSION_NEUTRAL,
  type CanActivate,
} from '@nestjs/common';

type AppRequest = IncomingMessage | { readonly raw: IncomingMessage };
type AppResponse = ServerResponse | { readonly raw: ServerResponse };

type Handler = (request: AppRequest, response: ServerResponse) => Promise<void>;

export const INSPECTOR_ROUTE = Symbol('INSPECTOR_ROUTE');

@Controller({ version: VERSION_NEUTRAL })
export class InspectorController {
  constructor(@Inject(INSPECTOR_ROUTE) route: { readonly prototype: object }) {
    Object.setPrototypeOf(this, route.prototype);
  }
}

/** One app's routes. They exist only once the settings have asked for them, and two apps may share the controller's class. */
@Injectable()
export class InspectorRoute {
  readonly prototype = Object.create(InspectorController.prototype) as object;

  declare(method: 'GET' | 'POST', path: string, guards: readonly CanActivate[], handler: Handler): void {
    const name = `${method} ${path}`;
    // Written past Nest, so that no interceptor wraps the answer.
    const value = (request: AppRequest, response: AppResponse) =>
      handler(request, 'raw' in response ? response.raw : response);
    // A throttler counts by the handler's name.
    const descriptor = { value: Object.defineProperty(value, 'name', { value: name }) };
    Object.defineProperty(this.prototype, name, descriptor);
    for (const decorate of [RequestMapping({ path, method: RequestMethod[method] }), UseGuards(...guards)]) {
      decorate(this.prototype, name, descriptor);
    }
    Req()(this.prototype, name, 0);
    Res()(this.prototype, name, 1);
  }
}
