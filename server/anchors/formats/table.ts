import { anchored } from "./anchored.ts";
import { checksum } from "./checksum.ts";
import type { Format } from "./format.ts";
import { numbered } from "./numbered.ts";

/** A new format is a file, and an entry here. */
export const FORMATS = { anchored, checksum, numbered } satisfies Record<string, Format>;

export type FormatName = keyof typeof FORMATS;

export const DEFAULT_FORMAT: FormatName = "anchored";

export const isFormatName = (name: string): name is FormatName => Object.hasOwn(FORMATS, name);

export const FORMAT_NAMES: FormatName[] = Object.keys(FORMATS).filter(isFormatName);
