import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import {
  Body,
  Controller,
  Injectable,
  Put,
  UnauthorizedException,
  type CanActivate,
  type ExecutionContext,
} from '@nestjs/common';
import { LOGIN_PATH } from '../vocabulary.js';

export interface Account {
  readonly userName: string;
  readonly password: string;
}

/** The login of OpenAN's SPN agents, for one account. A real one would hash its passwords and expire its tokens. */
export class Sessions {
  private readonly token = randomBytes(24).toString('base64url');

  constructor(private readonly account: Account) {}

  open(userName: unknown, password: unknown): string {
    if (userName !== this.account.userName || password !== this.account.password) throw new UnauthorizedException();
    return this.token;
  }

  userOf(authorization: string | undefined): { id: string } {
    if (authorization !== `Bearer ${this.token}`) throw new UnauthorizedException();
    return { id: this.account.userName };
  }
}

@Controller()
export class LoginController {
  constructor(private readonly sessions: Sessions) {}

  @Put(LOGIN_PATH)
  logIn(@Body('userName') userName: unknown, @Body('value') password: unknown) {
    return { accessSession: this.sessions.open(userName, password) };
  }
}

/** Whoever this puts in `request.user` is `task.caller`. */
@Injectable()
export class SessionGuard implements CanActivate {
  constructor(private readonly sessions: Sessions) {}

  canActivate(context: ExecutionContext): boolean {
    const request = context.switchToHttp().getRequest<IncomingMessage & { user?: object }>();
    request.user = this.sessions.userOf(request.headers.authorization);
    return true;
  }
}
