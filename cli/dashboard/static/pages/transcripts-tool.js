// A tool call by its named arguments. An edit shows as a diff.

import { h } from "../lib/dom.js";

const EDITS = [
  ["old_string", "new_string"],
  ["oldString", "newString"],
  ["old_str", "new_str"],
  ["oldText", "newText"],
  ["old_text", "new_text"],
];
const PATCH = /^(\*\*\* Begin Patch|diff --git |--- .*\n\+\+\+ )/m;
const COMPARISONS_MAX = 250_000;
const SIGNS = new Map([["+", "added"], ["-", "removed"]]);

/** `mark(text)` gives a text's nodes, with the matches marked. */
export function toolArguments(values, mark) {
  const pair = EDITS.find((names) => names.every((name) => typeof values[name] === "string"));
  const others = Object.entries(values).filter(([name]) => !pair?.includes(name));
  return [
    h("dl", { class: "talk-arguments" },
      others.map(([name, value]) => [h("dt", {}, name), h("dd", {}, shown(value, mark))])),
    pair && diff(changedLines(...pair.map((name) => (values[name] ? values[name].split("\n") : []))), mark),
  ];
}

function shown(value, mark) {
  if (typeof value === "string") return PATCH.test(value) ? diff(value.split("\n"), mark) : mark(value);
  if (Array.isArray(value)) return value.map((each) => h("div", {}, shown(each, mark)));
  return value && typeof value === "object" ? toolArguments(value, mark) : mark(String(value));
}

function diff(lines, mark) {
  return h("div", { class: "talk-diff" },
    lines.map((line) => h("div", { "data-line": SIGNS.get(line[0]) }, mark(line || " "))));
}

/** The lines of both, each after its sign, by their longest common subsequence. */
function changedLines(before, after) {
  const signed = (sign, lines) => lines.map((line) => sign + line);
  if (before.length * after.length > COMPARISONS_MAX) return [...signed("-", before), ...signed("+", after)];
  const common = Array.from({ length: before.length + 1 }, () => new Uint16Array(after.length + 1));
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      common[i][j] = before[i] === after[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const lines = [];
  let [i, j] = [0, 0];
  while (i < before.length && j < after.length) {
    if (before[i] === after[j]) lines.push(` ${before[i++]}`), j++;
    else if (common[i + 1][j] >= common[i][j + 1]) lines.push(`-${before[i++]}`);
    else lines.push(`+${after[j++]}`);
  }
  return [...lines, ...signed("-", before.slice(i)), ...signed("+", after.slice(j))];
}
