import type { IncomingMessage, ServerResponse } from 'node:http';
import {
  Controller,
  Inject,
  Injectable,
  RequestMapping,
  RequestMethod,
  UseGuards,
  VERSION_NEUTRAL,
  type CanActivate,
} from '@nestjs/common';
import { LateRoutes } from '../internals/late-routes.js';

type AppRequest = IncomingMessage | { readonly raw: IncomingMessage };
type AppResponse = ServerResponse | { readonly raw: ServerResponse };

type Handler = (request: AppRequest, response: ServerResponse) => Promise<void>;

export const INSPECTOR_ROUTE = Symbol('INSPECTOR_ROUTE');

@Controller({ version: VERSION_NEUTRAL })
export class InspectorController {
  constructor(@Inject(INSPECTOR_ROUTE) route: LateRoutes) {
    route.giveTo(this);
  }
}

/** The inspector's routes in one app. They exist only once the settings have asked for them. */
@Injectable()
export class InspectorRoute extends LateRoutes {
  constructor() {
    super(InspectorController);
  }

  declare(method: 'GET' | 'POST', path: string, guards: readonly CanActivate[], handler: Handler): void {
    const name = `${method} ${path}`;
    // The handler writes to Node's response, so that no interceptor wraps the answer.
    const value = (request: AppRequest, response: AppResponse) =>
      handler(request, 'raw' in response ? response.raw : response);
    const route = RequestMapping({ path, method: RequestMethod[method] });
    this.add(name, name, value, [route, UseGuards(...guards)]);
  }
}
