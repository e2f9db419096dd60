// What changed between two points.

import { call } from "../lib/api.js";
import { badge, empty, h, warnings } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { href } from "../lib/route.js";

const REPLY_BYTES_MAX = 400_000;
const GROUPS = [
  ["removed", "Removed", "bad"],
  ["added", "Added", "good"],
  ["changed", "Changed", "warn"],
];

export async function difference(dataset, { from, to, commit }) {
  if (!from && !commit) {
    const how = "Press From on one commit and To on another, or type a time or an @seq.";
    return empty("Choose two points", how);
  }
  const [tool, points] = commit ? ["diff_commit", { seq: commit }] : ["diff", { start: from, end: to }];
  const result = await call(tool, { dataset, ...points, max_bytes: REPLY_BYTES_MAX });
  const backwards = result.from_seq > result.seq &&
    h("div", { class: "notice", "data-tone": "warn" }, "From is after To, so this shows the changes in reverse.");
  const span = `@${result.from_seq} to @${result.seq}`;
  const groups = GROUPS.filter(([key]) => result[key].length).map(([key, title, tone]) =>
    h(
      "section",
      { "aria-label": title },
      h("h3", {}, title, " ", badge(number(result[key].length), tone)),
      h("ul", { class: "changes" }, result[key].map((row) => change(row, key, result))),
    ),
  );
  if (!groups.length) {
    return [backwards, empty("No difference", `No entity or memory changed from ${span}.`)];
  }
  const rest = `${count(result.remaining ?? 0, "more difference")} not shown. Choose closer points.`;
  return [
    warnings(result),
    backwards,
    h("p", { class: "muted small" }, span),
    result.truncated && h("div", { class: "notice", "data-tone": "warn" }, rest),
    groups,
  ];
}

function change(row, key, result) {
  const gone = key === "removed" || !row.after;
  const [held, known] = gone ? [row.before, result.from_seq] : [row.after, result.seq];
  const target = href("graph", { select: row.id, focus: row.id, known });
  const text =
    row.kind === "fact" ? [held.source, " ", h("code", {}, held.relation), " ", held.target] : row.text;
  return h(
    "li",
    { "data-change": key },
    ["entity", "fact"].includes(row.kind) ? h("a", { href: target }, text) : [row.kind !== "lesson" && badge(row.kind), " ", text],
    key === "removed" && row.after && [" ", badge(row.after.status)],
    key === "changed" && fields(row),
  );
}

function fields({ before, after }) {
  // A fact that holds at neither point may be unknown at one of them.
  if (!before || !after) return [" ", badge(after ? `recorded, ${after.status}` : "forgotten")];
  const names = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  return names
    .filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]))
    .map((name) =>
      h(
        "p",
        { class: "muted small" },
        `${name.replaceAll("_", " ")}: `,
        [h("del", {}, plain(before[name])), " → ", h("ins", {}, plain(after[name]))],
      ),
    );
}

function plain(value) {
  if (Array.isArray(value)) return value.map((each) => plain(each.text ?? each)).join("; ") || "none";
  if (value == null || value === "") return "none";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
