const INVISIBLE = /[\p{Default_Ignorable_Code_Point}]/gu;

const PLAIN_FORMS: [lookAlikes: RegExp, plain: string][] = [
  [/[‘’‚‛ʼ′´]/gu, "'"],
  [/[“”„‟″]/gu, '"'],
  [/[\p{Pd}−]/gu, "-"],
  [/\p{Zs}/gu, " "],
];

const CYRILLIC_AND_GREEK = "аеорсухіјѕАВЕКМНОРСТХοΑΒΕΗΙΚΜΝΟΡΤΧΥΖ";
const LATIN_TWINS = "aeopcyxijsABEKMHOPCTXoABEHIKMNOPTXYZ";
const TWINS = new RegExp(`[${CYRILLIC_AND_GREEK}]`, "gu");

/** The text as a model would retype it: without invisible characters, and with the plain form of each look-alike. */
export function asRetyped(text: string): string {
  if (/^\p{ASCII}*$/u.test(text)) return text;
  return PLAIN_FORMS.reduce((result, [lookAlikes, plain]) => result.replace(lookAlikes, plain), text)
    .normalize("NFKC")
    .replace(INVISIBLE, "")
    .replace(TWINS, (letter) => LATIN_TWINS[CYRILLIC_AND_GREEK.indexOf(letter)]!);
}

/** The first character that only one of two like texts has at its place, such as "U+2019". */
export function firstOddCharacter(one: string, other: string): string {
  let at = 0;
  while (at < one.length && one[at] === other[at]) at++;
  const code = Math.max(one.codePointAt(at) ?? 0, other.codePointAt(at) ?? 0);
  return `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
}
