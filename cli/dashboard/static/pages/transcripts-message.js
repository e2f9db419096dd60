// One message of a thread. What was said stands open; the rest is folded to a line.

import { call } from "../lib/api.js";
import { failure, fill, h } from "../lib/dom.js";
import { localHour, moment, number } from "../lib/format.js";
import { toolArguments } from "./transcripts-tool.js";

const PREVIEW_CHARS_MAX = 200;
const NEAR_PIXELS = 100;
const COLOUR = /(?:\x1b|\\u001b)\[[\d;?]*[a-zA-Z]/g;
const ROLES = new Map([["user", "User"], ["assistant", "Assistant"], ["tool", "Tool"]]);
const FOLDED = new Map([
  ["tool_call", "Tool call"],
  ["tool_result", "Tool result"],
  ["reasoning", "Reasoning"],
  ["summary", "Summary"],
]);

export const folderOf = (path) => path?.split("/").findLast(Boolean);
export const speaker = ({ role, kind }) => FOLDED.get(kind) ?? ROLES.get(role) ?? "System";

/** The parts that `mark_matches` gives, as nodes. */
export function marked(parts) {
  return parts.map((part, index) => (index % 2 ? h("mark", {}, part) : part));
}

/** Marks, in any text, the words that are marked in `parts`. */
function marker(parts = []) {
  const words = [...new Set(parts.filter((_, index) => index % 2))].sort((a, b) => b.length - a.length);
  const escaped = words.map((word) => word.replace(/\W/g, (sign) => (sign < "\x80" ? `\\${sign}` : sign)));
  const pattern = new RegExp(`(?<!\\w)(${escaped.join("|")})(?!\\w)`);
  return (text) => marked(words.length ? uncoloured(text).split(pattern) : [uncoloured(text)]);
}

function uncoloured(text) {
  return text.replace(COLOUR, "");
}

function content(row, parts) {
  return row.arguments ? toolArguments(row.arguments, marker(parts)) : marked(parts ?? [uncoloured(row.text)]);
}

/** `{ row, element, reveal }`. `parts` is given if the message matches `query`. */
export function message(row, parts, { query, host }) {
  const body = h("div", { class: "talk-text" }, content(row, parts));
  const time = row.ts && h("time", { title: moment(row.ts) }, localHour(row.ts));
  const showAll = async () => {
    const whole = await wholeContent(row.pointer, query, host).catch((error) => error);
    if (whole instanceof Error) return body.append(failure(whole));
    fill(body, whole);
    rest.remove();
  };
  const rest = row.clipped &&
    h("button", { type: "button", class: "talk-more", onclick: showAll },
      `Show all ${number(row.chars)} characters`);
  const fold = FOLDED.has(row.kind) &&
    h("details", { open: Boolean(parts) }, h("summary", {}, foldedLine(row), time), body, rest);
  const element = h("article",
    { class: "talk-message", "data-role": row.role, "data-kind": row.kind, "data-failed": row.failed, tabindex: -1 },
    fold || [h("header", {}, h("b", {}, speaker(row)), time), body, rest]);
  const reveal = async () => {
    if (fold) fold.open = true;
    if (rest?.isConnected) await showAll(); // its best match may have been clipped off
  };
  return { row, element, reveal };
}

/** The mark that begins the run with the most different words. */
export function bestMark(element) {
  const marks = [...element.querySelectorAll("mark")];
  const tops = marks.map((mark) => mark.getBoundingClientRect().top);
  const variety = marks.map((_, index) => {
    const near = marks.filter((_, other) => other >= index && tops[other] - tops[index] < NEAR_PIXELS);
    return new Set(near.map((mark) => mark.textContent.toLowerCase())).size;
  });
  return marks[variety.indexOf(Math.max(...variety))];
}

function foldedLine(row) {
  const lines = uncoloured(row.text).slice(0, PREVIEW_CHARS_MAX).split("\n");
  const failed = row.exit_code ? `Tool failed, exit code ${row.exit_code}` : "Tool failed";
  const label = row.kind === "tool_call" ? lines.shift() : row.failed ? failed : speaker(row);
  return [h("b", {}, label), h("span", {}, lines.join(" "))];
}

async function wholeContent(path, query, host) {
  const { messages: [row] } = await call("get_context", { path, host, before: 0, after: 0, full: true });
  const marks = query && (await call("mark_matches", { query, texts: [row.text] }));
  return content(row, marks?.parts?.[0]);
}
