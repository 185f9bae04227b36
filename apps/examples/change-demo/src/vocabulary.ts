export type Alarm = { readonly id: string; readonly area: string };

export type Cell = { readonly id: string; readonly vendor: string; readonly dbm: number };

/** The operator's maintenance windows. */
export abstract class Calendar {
  abstract nextNight(): Date;
}
