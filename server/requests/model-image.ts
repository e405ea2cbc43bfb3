import { imageSize } from "image-size";
import { Refusal } from "../text/refusal.ts";
import { tryTo } from "../platform/system-error.ts";

const MAX_BASE64_BYTES = 5_000_000;
const MAX_SIDE = 8000;

/** Each format closes in its own way, and a file that was cut short does not. */
const IS_WHOLE: Record<string, (bytes: Buffer) => boolean> = {
  "image/png": (bytes) => bytes.includes("0000000049454e44ae426082", 0, "hex"),
  "image/jpeg": (bytes) => bytes.lastIndexOf("ffd9", -1, "hex") > bytes.lastIndexOf("ffda", -1, "hex"),
  "image/gif": (bytes) => bytes.subarray(-16).includes("003b", 0, "hex"),
  "image/webp": (bytes) => bytes.readUInt32LE(4) + 8 <= bytes.length,
};

/** A model API that rejects an image goes on to reject every later turn of the conversation. */
export function checkModelTakes(mimeType: string, bytes: Buffer): void {
  const isWhole = IS_WHOLE[mimeType];
  if (!isWhole)
    throw new Refusal("E_UNSUPPORTED", `Models do not take ${mimeType}. Convert a copy to PNG, and read that.`);
  const size = isWhole(bytes) ? tryTo(() => imageSize(bytes)) : undefined;
  const shrink = "Make a smaller copy, and read that.";
  if (Math.ceil(bytes.length / 3) * 4 > MAX_BASE64_BYTES)
    throw new Refusal("E_FILE_TOO_LARGE", `The image has ${bytes.length} bytes, and models take 3.75 MB. ${shrink}`);
  if (!size?.width || !size.height) throw new Refusal("E_BINARY", "The image is cut short or damaged.");
  if (Math.max(size.width, size.height) > MAX_SIDE) {
    const message = `The image is ${size.width} by ${size.height} pixels, and models take ${MAX_SIDE} a side. ${shrink}`;
    throw new Refusal("E_FILE_TOO_LARGE", message);
  }
}
