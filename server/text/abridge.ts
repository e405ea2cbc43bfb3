/** Hosts close the connection on a message of 10 MiB, and nobody reads this much before they approve. */
const MAX_SHOWN_LENGTH = 200_000;

/** A diff for a host's approval dialog, which says so if it is not all there. */
export function abridge(diff: string): string {
  if (diff.length <= MAX_SHOWN_LENGTH) return diff;
  const end = diff.lastIndexOf("\n", MAX_SHOWN_LENGTH) + 1;
  return `${diff.slice(0, end)}[The diff goes on for ${diff.length - end} more characters, which are not shown.]\n`;
}
