/** A secret in a text. */
export interface Secret {
  readonly kind: string;
  readonly start: number;
  readonly value: string;
  /** Its own form says what it is. The others are known only by a name beside them, and may be harmless. */
  readonly isCertain: boolean;
}

/** Keys that start with their issuer's mark. */
const KEYS: Readonly<Record<string, RegExp>> = {
  "an Anthropic or OpenAI key": /sk-(?=[\w-]{0,80}[A-Z\d])(?:(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|[A-Za-z\d]{32,})/,
  "an AWS key": /(?:AKIA|ASIA)(?![A-Z\d]{9}EXAMPLE)[A-Z\d]{16}\b/,
  "a GitHub token": /gh[pousr]_[A-Za-z\d]{36,}|github_pat_\w{40,}/,
  "a GitLab token": /gl(?:pat|dt|rt|ptt|cbt|oas|soat)-[\w.-]{19,}[\w-]/,
  "a Google key": /AIza[\w-]{35,}|GOCSPX-[\w-]{28,}|ya29\.[\w-]{30,}/,
  "a Hugging Face token": /hf_[A-Za-z\d]{30,}/,
  "a Linear key": /lin_api_\w{32,}/,
  "an npm token": /npm_[A-Za-z\d]{36,}/,
  "a 1Password token": /ops_ey[\w+/=-]{100,}/,
  "a PyPI token": /pypi-Ag[\w-]{50,}/,
  "a SendGrid key": /SG\.[\w-]{16,128}\.[\w-]{16,}/,
  "a Shopify token": /shp(?:at|ca|pa|ss)_[A-Za-z\d]{32,}/,
  "a Slack token": /(?:xox[abeoprs]|xapp)-\d[A-Za-z\d-]{9,}|hooks\.slack\.com\/services\/T\w+\/B\w+\/(?!X+\b)\w{16,}/,
  "a Stripe key": /(?:[sr]k_(?:live|test)|whsec)_[A-Za-z\d]{20,}/,
  "an age key": /AGE-SECRET-KEY-1[A-Z\d]{58}/,
  "an API key": /(?:gsk_|xai-|pplx-|r8_|dop_v1_|dckr_pat_|glsa_|hvs\.|sbp_)(?=[\w-]{0,40}\d)[\w-]{27,}/,
};

/** No letter or digit comes before a key, unless it ends an escape such as \n or %3D. */
const KEY_START = /(?<![A-Za-z\d](?<!\\[nrt]|%[\dA-F]{2}))/.source;

/** In each, the group `value` is the secret. */
const CERTAIN: Readonly<Record<string, RegExp>> = {
  ...Object.fromEntries(
    Object.entries(KEYS).map(([kind, { source }]) => [kind, new RegExp(`${KEY_START}(?<value>${source})`, "dg")]),
  ),
  // A prompt may be cut before the key's last line.
  "a private key":
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?<value>(?=[^]{0,200}?[A-Za-z\d+/]{40})[^]*?(?=-----|$))/dg,
  "an AWS secret key":
    /secret_?access_?key["']?\s{0,9}[:= ]>?\s{0,9}["']?(?<value>(?!\S{30}EXAMPLEKEY)[a-z\d/+]{40})/dgi,
  "a registry token": /_authToken=(?<value>[\w+/=.-]{16,})/dg,
  "a password in a URL":
    /:\/\/(?<user>[^\s:/@]{0,256}):(?!\d{1,5}[?#])(?<value>[^\s/@]{1,256}(?:@[\w!$%*.+-]{0,64})?)@(?<host>[\w.-]+|\[::1\])/dg,
};

/** What stands between a name and its value, in a shell, source code, escaped JSON or Markdown. */
const IS = /(?:\\?["']\]?|\*\*)?[ \t]{0,9}(?::=|=>|[:=])(?:\*\*)?[ \t]{0,9}/.source;
const PASSWORD = /password|passwd|passphrase|(?<![a-z])pwd(?=["']?[:=][^/\s])/.source;
/** The rest of one command, which may go on over several lines. */
const ARGUMENTS = /(?:[^\n|;&]|(?<=\\)\n){0,200}?(?<=\s)/.source;

const shape = (source: string, flags = ""): RegExp => new RegExp(source, `dg${flags}`);

const LIKELY: Readonly<Record<string, RegExp>> = {
  "a web token": /(?<![\w-])(?<value>eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})/dg,
  "a credential": /\b(?:Bearer|Authorization: (?:Basic|token)) (?<value>(?=[\w.~+/=-]{0,40}[\d=])[\w.~+/=-]{12,})/dgi,
  "a token in a URL": /https?:\/\/(?<value>(?=\w{0,40}\d)\w{16,256})@/dg,
  "a login": shape(String.raw`\bcurl ${ARGUMENTS}(?:-u |--user[ =])["']?[^\s:]{1,64}:(?<value>[^\s"']+)`),
  "a password in a variable": /(?:PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD)=["']?(?<value>[^\s"'`$(<{][^\s"']{5,})/dg,
  "a key in a variable": /(?:[A-Z]_(?:KEY|TOKEN|SECRET)|_password)=["']?(?<value>[\w+=-][\w+/=-]{9,})(?![\w.(/])/dg,
  "a key with a digit": shape(String.raw`[A-Z]_KEY${IS}["']?(?<value>(?=[\w:.+=-]{0,40}\d)[\w+][\w:.+/=-]{11,})`),
  "a quoted password": shape(String.raw`(?:${PASSWORD})${IS}\\?(["'])(?<value>[^\n"'$<{][^\n"'\\]{5,99})\\?\1`, "i"),
  "a password after -p": shape(
    String.raw`\b(?:mysql\w{0,5} ${ARGUMENTS}-p|(?:login|sshpass) ${ARGUMENTS}-p )["']?(?<value>[^\s"';]{4,})`,
  ),
  "a named secret": shape(
    String.raw`(?:${PASSWORD}|secret|token|(?:api|secret|access|private|account)[ _-]?key(?:_base)?)` +
      String.raw`(?:${IS}| is |(?<=--[\w-]{1,30}) )(?:\\?["'\x60])?(?<value>(?=[^\s"']{0,40}\d)[^\s"'$(<{\\][^\s"'\x60]{4,}[^\s"'\x60\\])`,
    "i",
  ),
};

const PLACEHOLDERS = [
  // A variable or a blank to fill in, but not a password such as %40b9 or $3cr3t.
  /^(?:[<{[]|\$(?!\d+[a-z])|%(?![\da-f]{2}))/i,
  /^(?:[x*.]+|(?:my|your|db)?[_-]?(?:pass(?:word|wd)?|pwd|secret|token)|changeme|example)$/i,
  /^(?:[A-Z]+_){0,4}(?:PASSWORD|SECRET|TOKEN|KEY)(?:_[A-Z]+){0,4}$/,
  /^[\w-]{0,16}x{16,}$/i,
];
const LOCAL_HOST = /^(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|host\.docker\.internal)$/;

/** In the order of the text. It takes time in proportion to the text, and loads nothing. */
export function secretsIn(text: string): Secret[] {
  const found = (shapes: typeof CERTAIN): Secret[] =>
    Object.entries(shapes).flatMap(([kind, pattern]) =>
      [...text.matchAll(pattern)].flatMap(({ groups, indices }) => {
        const { value = "", user, host = "" } = groups!;
        if (PLACEHOLDERS.some((placeholder) => placeholder.test(value))) return [];
        // Such as postgres:postgres@localhost, which opens nothing to a reader.
        const isHarmless = value === user && (LOCAL_HOST.test(host) || !host.includes("."));
        return isHarmless ? [] : { kind, start: indices!.groups!["value"]![0], value, isCertain: shapes === CERTAIN };
      }),
    );
  return [...found(CERTAIN), ...found(LIKELY)].toSorted((a, b) => a.start - b.start);
}

/** For a prompt, a command or a reply that is to be stored. Mask first and cut afterwards: half a key has no shape. */
export function maskSecrets(text: string): string {
  let [masked, end] = ["", 0];
  for (const { start, value } of secretsIn(text)) {
    if (start >= end) masked += `${text.slice(end, start)}[secret]`;
    end = Math.max(end, start + value.length);
  }
  return masked + text.slice(end);
}
