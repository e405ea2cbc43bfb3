const { imul } = Math;

/** Written from the format's description, so that tests do not take the product's word for it. */
export function hash(line) {
  let state = 0x811c9dc5;
  for (const byte of Buffer.from(line)) state = imul(state ^ byte, 0x01000193);
  return (state >>> 0).toString(16).padStart(8, "0").slice(0, 3);
}

export const at = (number, line) => `${number}:${hash(line)}`;

export const row = (number, line) => `${at(number, line)}|${line}`;

export const parseRows = (content) =>
  [...content.matchAll(/^((\d+):[0-9a-f]{3})\|([^\n]*)/gm)].map(([, anchor, line, text]) => ({
    anchor,
    line: Number(line),
    text,
  }));

/** A file of "line 1", "line 2" and so on. */
export const numbered = (count) => Array.from({ length: count }, (_, i) => `line ${i + 1}\n`).join("");

/** The anchor of a line of `numbered`. */
export const nth = (number) => at(number, `line ${number}`);

export const fn = (name) => `function ${name}() {\n  return null;\n}\n`;

export const ABC = "a\nb\nc\n";
export const [A, B, C] = [at(1, "a"), at(2, "b"), at(3, "c")];

export const codes = (result) => result.warnings.map(({ code }) => code);

/** The refusal that a request ends in, as `{code, message, …}`. A result comes back under `accepted`. */
export const refusal = (request) =>
  request.then(
    (accepted) => ({ accepted }),
    ({ data, details, code, message }) =>
      details ? { ...details, code, message } : { ...data, message, rpcCode: code },
  );
