import {
  Injectable,
  Module,
  UnauthorizedException,
  type CanActivate,
  type ExecutionContext,
  type MiddlewareConsumer,
} from '@nestjs/common';
import { APP_GUARD, Reflector } from '@nestjs/core';
import { JwtModule, JwtService } from '@nestjs/jwt';
import { ThrottlerGuard, ThrottlerModule } from '@nestjs/throttler';
import { SubscribeMessage, WebSocketGateway } from '@nestjs/websockets';
import type { NextFunction, Request, Response } from 'express';
import { A2aAgent, A2aSkill, type AgentTask } from 'nestjs-a2at';
import { ClsModule, ClsService } from 'nestjs-cls';

const Role = Reflector.createDecorator<string>();

@Injectable()
class JwtGuard implements CanActivate {
  constructor(
    private readonly jwt: JwtService,
    private readonly reflector: Reflector,
  ) {}

  async canActivate(context: ExecutionContext) {
    const request = context.switchToHttp().getRequest();
    const token = request.headers.authorization?.replace('Bearer ', '') ?? '';
    request.user = await this.jwt.verifyAsync(token).catch(() => Promise.reject(new UnauthorizedException()));
    const role = this.reflector.get(Role, context.getHandler());
    return !role || request.user.role === role;
  }
}

@A2aAgent({
  card: { name: 'Vault', description: 'Knows its callers', version: '1.0.0' },
  pathPrefix: '/vault',
  guards: [JwtGuard],
})
class VaultAgent {
  constructor(private readonly cls: ClsService) {}

  handle(task: AgentTask) {
    return `${task.caller.id} in ${this.cls.getId()}`;
  }

  @Role('admin')
  @A2aSkill({ id: 'open' })
  open() {
    return 'Opened';
  }
}

@WebSocketGateway()
class EchoGateway {
  @SubscribeMessage('echo')
  echo(_socket: unknown, text: string) {
    return text;
  }
}

@Module({
  imports: [
    ClsModule.forRoot({ global: true, middleware: { mount: true, generateId: true, idGenerator: () => 'request-1' } }),
    JwtModule.register({ secret: 'a secret for this test alone' }),
    ThrottlerModule.forRoot([{ ttl: 60_000, limit: 100 }]),
  ],
  providers: [VaultAgent, EchoGateway, { provide: APP_GUARD, useClass: ThrottlerGuard }],
})
export class CompanionsModule {
  configure(consumer: MiddlewareConsumer) {
    const mark = (_request: Request, response: Response, next: NextFunction) => {
      response.append('X-Marked', 'once');
      next();
    };
    consumer.apply(mark).forRoutes('/');
  }
}
