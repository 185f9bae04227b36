import type { IncomingMessage, ServerResponse } from 'node:http';
import {
  Controller,
  Get,
  Inject,
  Injectable,
  Req,
  Res,
  UseGuards,
  VERSION_NEUTRAL,
  type CanActivate,
} from '@nestjs/common';

type AppRequest = IncomingMessage | { readonly raw: IncomingMessage };
type AppResponse = ServerResponse | { readonly raw: ServerResponse };

export type PageHandler = (request: AppRequest) => Promise<{ headers: Record<string, string>; body: string }>;

export const INSPECTOR_ROUTE = Symbol('INSPECTOR_ROUTE');

@Controller({ version: VERSION_NEUTRAL })
export class InspectorController {
  constructor(@Inject(INSPECTOR_ROUTE) route: { readonly prototype: object }) {
    Object.setPrototypeOf(this, route.prototype);
  }
}

/** One app's route. It exists only once the settings have asked for it, and two apps may share the controller's class. */
@Injectable()
export class InspectorRoute {
  readonly prototype = Object.create(InspectorController.prototype) as object;

  declare(path: string, guards: readonly CanActivate[], handler: PageHandler): void {
    // Written past Nest, so that no interceptor wraps the page.
    async function page(request: AppRequest, response: AppResponse) {
      const { headers, body } = await handler(request);
      ('raw' in response ? response.raw : response).writeHead(200, headers).end(body);
    }
    const descriptor = { value: page };
    Object.defineProperty(this.prototype, 'page', descriptor);
    for (const decorate of [Get(path), UseGuards(...guards)]) decorate(this.prototype, 'page', descriptor);
    Req()(this.prototype, 'page', 0);
    Res()(this.prototype, 'page', 1);
  }
}
