import { HttpException } from '@nestjs/common';
import { isRecord } from '../../../protocol/src/index.js';
import { Refusal } from '../../../server/src/bindings/index.js';

// A CommonJS app may hold another copy of the class.
export const isHttpException = (error: unknown): error is HttpException =>
  error instanceof HttpException || (isRecord(error) && typeof error.getStatus === 'function');

export const refusalOfException = (exception: HttpException) =>
  Refusal.ofHttpStatus(exception.getStatus(), exception.message);
