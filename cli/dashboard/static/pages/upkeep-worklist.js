// The lists of `maintain`. Each item comes with the commands that would settle it.

import { badge, empty, h, warnings } from "../lib/dom.js";
import { count, day, moment } from "../lib/format.js";
import { href, hrefWith } from "../lib/route.js";
import { command } from "./upkeep-command.js";
import { commandLine } from "./upkeep-shell.js";

const NAMES_SHOWN_MAX = 6;
const OVERVIEW_ITEMS_MAX = 2;

const KINDS = [
  ["hotspots", "Several values", "Does one replace the others? If all hold, dismiss it.", hotspot],
  ["open_contradictions", "Contradictions", "Which fact is true?", contradiction],
  ["consolidate", "Duplicates", "Do both names mean the very same thing?", duplicate],
  ["cross_connect", "Missing links", "Do the notes say how the two are related?", connection],
  ["changed_evidence", "Changed code", "Is the fact still true?", evidence],
  ["changed_notes", "Changed code behind notes", "Is the note still true?", note],
  ["undistilled_sessions", "Sessions", "What did they teach?", session],
  ["undistilled_transcripts", "Conversations", "What did they teach?", conversation],
  ["stale_summaries", "Summaries", "Each is out of date.", summary],
  ["dismissed", "Dismissed", "These are not proposed again.", dismissal],
];

/** Every item of one kind, or else the first few of each. */
export function worklist(result, kind, limit) {
  const line = (verb, operands, options) =>
    commandLine(verb, operands, { ...options, "-d": result.dataset });
  const due = KINDS.filter(([name]) => result[name].length);
  const chosen = due.find(([name]) => name === kind);
  const shown = chosen ? limit : OVERVIEW_ITEMS_MAX;
  const size = (name) => `${result[name].length}${result[name].length >= limit ? "+" : ""}`;
  const chip = (name, title, amount) =>
    h("a", { href: hrefWith({ kind: name }), "aria-current": name === chosen?.[0] }, title, badge(amount));
  const card = ([name, title, question, describe]) =>
    h("section", { class: "card", "aria-label": title },
      h("header", {}, h("h2", {}, title), h("span", { class: "muted small grow" }, question),
        result[name].length > shown &&
          h("a", { class: "small", href: hrefWith({ kind: name }) }, `Show all ${size(name)}`)),
      h("ul", { class: "rows" },
        result[name].slice(0, shown).map((row) => item(describe(row, line), line))));
  return [
    warnings(result),
    due.length > 0 && h("nav", { class: "upkeep-kinds", "aria-label": "Kinds of work" },
      chip(undefined, "Overview", String(result.pending)),
      due.map(([name, title]) => chip(name, title, size(name)))),
    !result.pending && h("div", { class: "card" }, empty("Nothing needs attention",
      "Conflicts, likely duplicates, changed code and lessons to draw would be listed here.")),
    (chosen ? [chosen] : due).map(card),
  ];
}

/** The likeliest command stands open, and the others are folded. */
function item({ title, note, details = [], commands = [], key }, line) {
  const decline = key ? [["Dismiss", line("dismiss", [key], { "--reason": "WHY" })]] : [];
  const [first, ...others] = [...commands, ...decline].map(([label, text]) => command(label, text));
  const rest = others.length > 1 ? "Other ways, or dismiss" : "Dismiss";
  return h("li", { class: "upkeep-item" },
    h("p", {}, h("b", {}, title), note && h("span", { class: "muted small" }, " ", note)),
    details.map((detail) => h("p", { class: "upkeep-detail" }, detail)),
    first,
    others.length > 0 && h("details", {}, h("summary", {}, rest), others));
}

function hotspot({ key, facts }, line) {
  const [newest, ...older] = facts;
  const replace = (old, kept) =>
    [`Replace ${old.object}`, line("supersede", [old.relation_id, kept.relation_id])];
  const about = ({ valid_from: from, evidence }) => [from && `from ${day(from)}`, evidence];
  return {
    key,
    title: newest.subject,
    note: newest.relation,
    details: facts.map((fact) => [fact.object, " ",
      h("span", { class: "muted small" }, about(fact).filter(Boolean).join(" · "))]),
    commands: [
      ...older.map((old) => replace(old, newest)),
      replace(newest, older[0]),
      ["One at a time", line("ontology functional", [newest.relation])],
      ["Contest", line("contest", [older[0].relation_id, newest.relation_id], { "--reason": "WHY" })],
    ],
  };
}

function contradiction(row, line) {
  const ids = [row.first_relation_id, row.second_relation_id];
  return {
    key: row.key,
    title: row.reason,
    details: [row.first, row.second],
    commands: [
      ["Keep the second", line("supersede", ids)],
      ["Keep the first", line("supersede", ids.toReversed())],
    ],
  };
}

function duplicate({ key, keep, drop, why }, line) {
  return {
    key,
    title: `${keep.name} and ${drop.name}`,
    note: why,
    commands: [
      ["Merge", line("merge", [keep.name, drop.name])],
      ["The other way", line("merge", [drop.name, keep.name])],
    ],
  };
}

/** A known entity needs no type, and another server's type may be one that `remember` refuses. */
function endOf({ name, type }) {
  const endsLikeAType = /:\s*[A-Z][A-Za-z0-9]*$/.test(name);
  return endsLikeAType ? `${name}:${type}` : name;
}

function connection({ key, a, b, shared_chunks: notes, context }, line) {
  return {
    key,
    title: `${a.name} and ${b.name}`,
    note: `together in ${count(notes, "note")}`,
    details: context,
    commands: [["Relate", line("remember", [`${endOf(a)} --RELATION--> ${endOf(b)}`])]],
  };
}

function evidence(row, line) {
  const triple = `${row.source} --${row.relation}--> ${row.target}`;
  return {
    key: row.key,
    title: row.fact,
    details: [[h("code", {}, row.evidence), " ", badge(row.evidence_status, "warn")]],
    commands: [
      ["Still true", line("remember", [triple], { "-e": row.evidence })],
      ["Replaced", line("supersede", [row.relation_id, "NEW_ID"])],
      ["Forget", line("forget", [], { "--relation-id": row.relation_id })],
    ],
  };
}

function note(row, line) {
  return {
    key: row.key,
    title: row.text,
    details: [[h("code", {}, row.evidence), " ", badge(row.evidence_status, "warn")]],
    commands: [["Still true", line("remember", [], { "--id": row.id, "-e": row.evidence })]],
  };
}

function lessons(id, line) {
  return [
    ["Publish lessons", `cat lessons.json | ${line("session lessons", [id])}`],
    ["None to draw", `echo '[]' | ${line("session lessons", [id])}`],
  ];
}

function session(row, line) {
  return {
    key: row.key,
    title: row.id,
    note: [row.outcome, `ended ${moment(row.ended_at)}`].filter(Boolean).join(" · "),
    commands: [...lessons(row.id, line), ["Read it", line("session timeline", [row.id])]],
  };
}

function conversation(row, line) {
  const facts = [row.agent, count(row.new_messages, "new message"), row.ended_at && moment(row.ended_at)];
  return {
    key: row.key,
    title: h("a", { href: href("transcripts", { open: row.pointer }) }, row.title || row.session_id),
    note: facts.filter(Boolean).join(" · "),
    commands: lessons(row.session_id, line),
  };
}

function summary({ bucket_id: key, label, entities }, line) {
  const names = entities.slice(0, NAMES_SHOWN_MAX).map((entity) => entity.name);
  const more = entities.length - names.length;
  return {
    key,
    title: label,
    note: names.join(", ") + (more ? ` and ${more} more` : ""),
    commands: [["Summarize", line("summarize", [key, "TEXT"])]],
  };
}

function dismissal({ key, reason }) {
  return { title: reason, note: key };
}
