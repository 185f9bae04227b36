import { InvalidArgumentError } from 'commander';
import type { Session } from './session.js';

/** Runs a command's work, which says whether all went well. */
export type Perform = (work: (session: Session) => Promise<boolean>) => Promise<void>;

export const positive = (whole: boolean) => (text: string) => {
  const value = Number(text);
  if (value >= 0.001 && value <= 1_000_000 && (!whole || Number.isInteger(value))) return value;
  throw new InvalidArgumentError(`Give a ${whole ? 'whole number from 1' : 'number from 0.001'} to 1000000.`);
};
