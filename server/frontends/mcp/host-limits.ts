/** The most that a host passes on to its model whole. What it cut would count as seen, though the model never got it. */
export interface HostLimits {
  readonly maxBytes: number;
  readonly maxRows?: number;
}

const USUAL: HostLimits = { maxBytes: 32_000 };

/** By the name that each host gives itself. */
const STRICTER = new Map<string, HostLimits>([
  ["pi", { maxBytes: 19_000 }],
  // It cuts after 2,000 lines, and the notes follow the rows.
  ["opencode", { ...USUAL, maxRows: 1900 }],
]);

export const limitsOf = (hostName: string): HostLimits => STRICTER.get(hostName) ?? USUAL;
