import { A2atError, isRecord, type Fields } from '../../../protocol/src/index.js';

/** JSON has no comments, so people write `"_comment": "…"` and `"$schema": "…"`. */
export const isNote = (key: string, value: unknown) => /^([_$#/]|comment$|description$)/i.test(key) && !isRecord(value);

/** Where in the credentials file a value stands. Its errors never quote a value. */
export class Place {
  constructor(
    private readonly source: string,
    private readonly path: readonly string[] = [],
  ) {}

  at(key: string): Place {
    return new Place(this.source, [...this.path, key]);
  }

  error(problem: string, code = 'credentials.invalid'): A2atError {
    const where = this.path.length > 0 ? `: ${this.path.map((key) => JSON.stringify(key)).join(' > ')}` : '';
    return new A2atError(code, `${this.source}${where} ${problem}`);
  }

  record(value: unknown): Fields {
    if (value == null || isRecord(value)) return value ?? {};
    throw this.error('must be an object');
  }
}
