export function lineAround(text: string, offset: number): string {
  const end = text.indexOf("\n", offset);
  return text.slice(text.lastIndexOf("\n", offset - 1) + 1, end < 0 ? undefined : end);
}

/** Rows count from 1. */
export const startOfRow = (text: string, row: number, ending: RegExp = /\n/): number =>
  text.split(ending, row - 1).reduce((sum, { length }) => sum + length + 1, 0);
