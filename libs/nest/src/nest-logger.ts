import { Logger } from '@nestjs/common';
import type { A2atLogger } from '../../platform/src/index.js';

/** Sends our lines to whatever logger the app gave Nest. */
export function nestLogger(): A2atLogger {
  const logger = new Logger('A2at');
  return {
    debug: (line) => logger.debug(line),
    info: (line) => logger.log(line),
    warn: (line) => logger.warn(line),
    error: (line) => logger.error(line),
  };
}
