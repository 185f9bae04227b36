import type { LoggerService } from '@nestjs/common';

const TOLD = ['host', 'A2at'];

export function say(who: string, text: string): void {
  console.log(`${who.padEnd(9)} ${text}`);
}

const sayLast = (message: unknown, ...rest: unknown[]) => say(String(rest.at(-1)), String(message));

/** Prints what the demo and the starter log, and leaves out Nest's own start-up lines. */
export const storyLogger: LoggerService = {
  log: (message: unknown, context: string) => TOLD.includes(context) && say(context, String(message)),
  debug: sayLast,
  warn: sayLast,
  error: sayLast,
};
