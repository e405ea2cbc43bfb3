let ticks = 0;

/** Orders calls against what views learn meanwhile. Each moment is later than all before it. */
export const moment = (): number => ++ticks;
