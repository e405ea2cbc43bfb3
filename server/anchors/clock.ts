/** A point in time on the one clock that all views share. Only its order matters. */
export type Moment = number;

/** Before all that has happened. */
export const BEGINNING: Moment = 0;

let ticks = BEGINNING;

/** Each is later than all before it. */
export const moment = (): Moment => ++ticks;
