// A grammar cannot run the preprocessor, so these take out the uses of it that break declarations apart.

const CONDITIONAL = /^\s*#\s*(if|el|endif)/;

/**
 * Takes out `#if` and its kin. Branches that hold whole declarations all stay. Of those that hold pieces, such as two
 * signatures for one body, the first does.
 */
export function withoutConditionals(source: string): string {
  const lines = source.split("\n");
  /** For each open conditional, the state of the text where it began. */
  const open: { depth: number; lastCode: number; dropping: boolean }[] = [];
  let [depth, lastCode, complete, continued] = [0, -1, true, false];
  for (const [i, line] of lines.entries()) {
    const directive = CONDITIONAL.exec(line)?.[1];
    const current = open.at(-1);
    if (directive === "if") open.push({ depth, lastCode, dropping: current?.dropping ?? false });
    else if (directive === "endif") open.pop();
    else if (directive === "el" && current && lastCode > current.lastCode)
      current.dropping ||= depth !== current.depth || !complete;

    const dropped: boolean = Boolean(directive) || continued || Boolean(current?.dropping);
    continued = dropped && line.endsWith("\\");
    const code = codeOf(line);
    if (dropped) lines[i] = "";
    else if (code !== "" && !lines[i - 1]?.endsWith("\\")) {
      depth += code.split("{").length - code.split("}").length;
      [lastCode, complete] = [i, /[;}]$/.test(code)];
    }
  }
  return lines.join("\n");
}

const codeOf = (line: string): string => line.replace(/^\s*(?:#|\* |\*\/|\*$).*|\/[/*].*/, "").trim();

const MACRO = String.raw`(?:_*[A-Z][A-Z\d_]{2,80}\b(?: ?\((?:[^()\n]|\([^()\n]{0,80}\)){0,120}\))?)`;

const MACRO_USES = [
  // class API Name {
  String.raw`(?<=\b(?:class|struct|union) )(?:(?:${MACRO}|\w{1,40}_(?:API|EXPORT)) +){1,3}(?=(?!final\b)\w+(?: final)?\s*[:{<])`,
  // void lock() const ACQUIRES(mutex) {
  String.raw`(?<=^[^#\n]{0,200}\)(?: const| noexcept| override){0,3})(?:\s{1,40}${MACRO}){1,4}(?=\s*(?:[{;]|= ))`,
  // Q_OBJECT
  String.raw`(?<![\\,=(]\n)^[ \t]*_*[A-Z]+_[A-Z\d_]+$`,
  // API int open(
  String.raw`(?<=^[ \t]{0,16}(?:static |extern |inline ){0,2})_*[A-Z][A-Z\d]*_[A-Z\d_]+ (?=\w[\w:]{0,80}[ *&]+\w)`,
  // int WINAPI main(
  String.raw`(?<=[\w*] )(?<!\b(?:static|extern|inline|const|virtual|struct|enum|return|new|define) )(?:\w{0,20}(?:API|CALL|EXPORT)\w{0,4})(?=\s{1,20}[\w:]+(?: \w{2,6})? ?\()`,
  // int open OF((int a));
  String.raw`(?<=\w )(?:OF|__P|PARAMS)\((?=\()|\)(?<=\w (?:OF|__P|PARAMS)\(\([^;]{0,600}\)\))(?=;)`,
  // public slots:
  String.raw`(?<=^[ \t]{0,16}(?:public|protected|private)) (?:slots|Q_SLOTS)(?=:)|^[ \t]*(?:signals|Q_SIGNALS):`,
].map((pattern) => new RegExp(pattern, "gm"));

/** Takes out the macros that annotate a declaration, known by their capitals and their place. */
export const withoutMacros = (source: string): string =>
  MACRO_USES.reduce((text, use) => text.replaceAll(use, (found) => found.replaceAll(/[^\n]/g, " ")), source);
