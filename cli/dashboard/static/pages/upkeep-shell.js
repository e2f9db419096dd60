// Command lines that hold stored text, and are safe to paste into a POSIX shell.

const PLAIN = /^[\w@%+:,./-]+$/;
const CONTROL = /[\x00-\x1f\x7f]/g;

/** A control character is spelled out, since a terminal would act on one that is pasted. */
export function quote(word) {
  if (PLAIN.test(word)) return word;
  const spelled = (character) => `'$'\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}''`;
  return `'${word.replaceAll("'", "'\\''").replace(CONTROL, spelled)}'`;
}

/** `verb` is our own words. The operands and the options' values may be anything. */
export function commandLine(verb, operands, options = {}) {
  const flags = Object.entries(options).map(([name, value]) =>
    value.startsWith("-") ? `${name}=${quote(value)}` : `${name} ${quote(value)}`,
  );
  const words = operands.map(quote);
  const likeOption = operands.some((operand) => /^-./s.test(operand));
  const rest = likeOption ? [...flags, "--", ...words] : [...words, ...flags];
  return ["mnemolog", verb, ...rest].join(" ");
}
