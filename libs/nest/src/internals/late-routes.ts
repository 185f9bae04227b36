import { Req, Res, type Type } from '@nestjs/common';
import type { DiscoveryService } from '@nestjs/core';
import { assume } from './assumptions.js';

/**
 * The routes of one controller in one app. Their paths come from the settings, which are loaded after Nest has read a
 * module's controllers, and two apps may share the controller's class. So each app has a prototype of its own.
 */
export class LateRoutes {
  private readonly prototype: object;

  constructor(private readonly controller: Type<object>) {
    this.prototype = Object.create(controller.prototype as object) as object;
  }

  /** Declares a method that takes the request and the response. Guards, such as a throttler, know it as `shownName`. */
  add<Request, Response>(
    name: string,
    shownName: string,
    handler: (request: Request, response: Response) => unknown,
    decorators: MethodDecorator[],
  ): void {
    // Decorators write on the function, so each route needs its own.
    const method: typeof handler = (request, response) => handler(request, response);
    const descriptor = { value: Object.defineProperty(method, 'name', { value: shownName }), configurable: true };
    Object.defineProperty(this.prototype, name, descriptor);
    for (const decorate of decorators) decorate(this.prototype, name, descriptor);
    Req()(this.prototype, name, 0);
    Res()(this.prototype, name, 1);
  }

  /** Gives an instance the methods. The controller's constructor calls it. */
  giveTo(instance: object): void {
    Object.setPrototypeOf(instance, this.prototype);
  }

  /**
   * Gives the methods to the instance that Nest scans for routes. No constructor has made that one if a request-scoped
   * global guard makes every controller request-scoped. Call it while Nest configures middleware.
   */
  publish(discovery: DiscoveryService): void {
    const scanned: unknown = discovery.getControllers().find(({ metatype }) => metatype === this.controller)?.instance;
    assume('controller-prototype', () => typeof scanned === 'object' && scanned !== null);
    this.giveTo(scanned as object);
  }
}
