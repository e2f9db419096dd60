// One message of a thread. What was said stands open; the rest is folded to a line.

import { call } from "../lib/api.js";
import { failure, fill, h } from "../lib/dom.js";
import { localHour, moment, number } from "../lib/format.js";

const PREVIEW_CHARS_MAX = 200;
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

/** `{ element, reveal }`. `parts` is given if the message matches `query`. */
export function message(row, parts, { query, host }) {
  const body = h("div", { class: "talk-text" }, marked(parts ?? [row.text]));
  const time = row.ts && h("time", { title: moment(row.ts) }, localHour(row.ts));
  const showAll = async () => {
    const whole = await wholeParts(row.pointer, query, host).catch((error) => error);
    if (whole instanceof Error) return body.append(failure(whole));
    fill(body, marked(whole));
    rest.remove();
  };
  const rest = row.clipped &&
    h("button", { type: "button", class: "talk-more", onclick: showAll },
      `Show all ${number(row.chars)} characters`);
  const fold = FOLDED.has(row.kind) &&
    h("details", { open: Boolean(parts) }, h("summary", {}, foldedLine(row), time), body, rest);
  const element = h("article",
    { class: "talk-message", "data-role": row.role, "data-kind": row.kind, tabindex: -1 },
    fold || [h("header", {}, h("b", {}, speaker(row)), time), body, rest]);
  const reveal = async () => {
    if (fold) fold.open = true;
    if (parts?.length === 1 && rest?.isConnected) await showAll(); // its match was clipped off
  };
  return { element, reveal };
}

function foldedLine(row) {
  const lines = row.text.slice(0, PREVIEW_CHARS_MAX).split("\n");
  const label = row.kind === "tool_call" ? lines.shift() : row.failed ? "Tool failed" : speaker(row);
  return [h("b", {}, label), h("span", {}, lines.join(" "))];
}

async function wholeParts(path, query, host) {
  const { messages } = await call("get_context", { path, host, before: 0, after: 0, full: true });
  const texts = [messages[0].text];
  return query ? (await call("mark_matches", { query, texts })).parts[0] : texts;
}
