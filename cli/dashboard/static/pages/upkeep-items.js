// What each kind of item in the worklist says, and the buttons that settle it.

import { actionBar, actionButton } from "../lib/actions.js";
import { badge, h } from "../lib/dom.js";
import { count, day, moment } from "../lib/format.js";
import { editForm, forgetButton } from "../lib/memory.js";
import { href } from "../lib/route.js";

const NAMES_SHOWN_MAX = 6;
const PRIMARY = { class: "primary" };

export const KINDS = [
  ["hotspots", "Several values", "Does one replace the others? If all hold, dismiss it.", hotspot],
  ["open_contradictions", "Contradictions", "Which fact is true?", contradiction],
  ["consolidate", "Duplicates", "Do both names mean the very same thing?", duplicate],
  ["cross_connect", "Missing links", "Do the notes say how the two are related?", connection],
  ["changed_evidence", "Changed code", "Is the fact still true?", (row) => evidence(row, row.relation_id, row.fact)],
  ["changed_notes", "Changed code behind notes", "Is the note still true?", (row) => evidence(row, row.id, row.text)],
  ["undistilled_sessions", "Sessions", "What did they teach?", session],
  ["undistilled_transcripts", "Conversations", "Ask an agent what they taught, or dismiss them.", conversation],
  ["stale_summaries", "Summaries", "Each is out of date.", summary],
  ["dismissed", "Dismissed", "These are not proposed again.", ({ key, reason }) => ({ title: reason, note: key })],
];

const line = (...content) => h("p", { class: "item-body" }, h("span", {}, content));

function keepButton(id, ids, key, attributes) {
  const args = { id, key, rivals: ids.filter((each) => each !== id) };
  const done = args.rivals.length > 1 ? "Kept, in place of the others" : "Kept, in place of the other";
  return actionBar(actionButton("Keep this", { name: "keep_fact", args, ids, done }, attributes));
}

/** The latest value is the one with the latest date, whichever was learned last. */
function hotspot({ key, facts }) {
  const since = (fact) => Date.parse(fact.valid_from ?? fact.updated_at);
  const ids = facts.map((fact) => fact.relation_id);
  const [{ subject, relation }] = facts;
  const value = (fact, place) => {
    const when = fact.valid_from ? `from ${day(fact.valid_from)}` : `stated ${day(fact.updated_at)}`;
    return [
      line(fact.object, " ", h("span", { class: "muted small" }, [when, fact.evidence].filter(Boolean).join(" · "))),
      keepButton(fact.relation_id, ids, key, place === 0 ? PRIMARY : {}),
    ];
  };
  const declare = { name: "declare_functional_relations", args: { names: [relation] }, ids, done: "Declared" };
  const title = `Everywhere, a later value of ${relation} then replaces an earlier one`;
  return {
    key,
    ids,
    title: subject,
    note: relation,
    details: facts.toSorted((a, b) => since(b) - since(a)).map(value),
    buttons: [actionButton("Always one at a time", declare, { title })],
  };
}

function contradiction(row) {
  const ids = [row.first_relation_id, row.second_relation_id];
  const details = [row.first, row.second].map((text, side) => [line(text), keepButton(ids[side], ids)]);
  return { key: row.key, ids, title: row.reason, details };
}

function duplicate({ key, keep, drop, why }) {
  const ids = [keep.id, drop.id];
  const name = (kept, dropped, attributes) => [
    line(kept.name, " ", badge(kept.type), " ", h("span", { class: "muted small" }, kept.description)),
    actionBar(actionButton("Merge into this",
      { name: "merge_entities", args: { keep: kept.name, drop: dropped.name }, ids, done: "Merged" }, attributes)),
  ];
  const details = [name(keep, drop, PRIMARY), name(drop, keep)];
  return { key, ids, title: `${keep.name} and ${drop.name}`, note: why, details };
}

function connection({ key, a, b, shared_chunks: notes, context }) {
  const ids = [a.id, b.id];
  const relate = (label, source, target) => actionButton(label, {
    name: "cross_connect", ids, done: "Related",
    form: { title: `${source} … ${target}`, verb: "Relate", fields: [{ name: "name", label: "Relation, as in owned_by" }] },
    args: ({ name }) => ({ relations: [{ source, name, target }] }),
  });
  return {
    key,
    ids,
    title: `${a.name} and ${b.name}`,
    note: `together in ${count(notes, "note")}`,
    details: context.map((text) => line(text)),
    buttons: [relate("Relate", a.name, b.name), relate("Relate the other way", b.name, a.name)],
  };
}

function evidence({ key, evidence, evidence_status: status }, id, title) {
  const confirm = { name: "confirm_evidence", ids: [id], done: "Confirmed" };
  const pointer = { name: "evidence", label: "Where it can be checked now", value: evidence };
  const form = { title: "Give new evidence", fields: [pointer], verb: "Confirm" };
  return {
    key,
    ids: [id],
    title,
    details: [line(h("code", {}, evidence), " ", badge(status, "warn"))],
    buttons: [
      status === "changed" && actionButton("Still true", { ...confirm, args: { id, key, evidence } }, PRIMARY),
      actionButton("New evidence", { ...confirm, form, args: (typed) => ({ id, key, ...typed }) }),
      forgetButton(id),
    ],
  };
}

function session({ key, id, outcome, ended_at: ended }) {
  const fields = [{ name: "title", label: "Title" }, { name: "text", label: "Lesson", long: true }];
  const form = { title: "What did it teach?", fields, verb: "Save" };
  const args = (lesson) => ({ session_id: id, lessons: [lesson] });
  return {
    key,
    title: id,
    note: [outcome, `ended ${moment(ended)}`].filter(Boolean).join(" · "),
    buttons: [actionButton("Write a lesson", { name: "publish_lessons", form, args, done: "Saved" })],
  };
}

function conversation(row) {
  const facts = [row.agent, count(row.new_messages, "new message"), row.ended_at && moment(row.ended_at)];
  return {
    key: row.key,
    title: h("a", { href: href("transcripts", { open: row.pointer }) }, row.title || row.session_id),
    note: facts.filter(Boolean).join(" · "),
  };
}

function summary({ bucket_id: key, label, entities }) {
  const names = entities.slice(0, NAMES_SHOWN_MAX).map((entity) => entity.name);
  const more = entities.length - names.length;
  const args = ({ text }) => ({ bucket_id: key, summary: text });
  const ids = entities.map((entity) => entity.id).filter(Boolean);
  return {
    key,
    title: label,
    note: names.join(", ") + (more ? ` and ${more} more` : ""),
    buttons: [actionButton("Summarize", { name: "set_bucket_summary", form: editForm("Summarize"), args, ids, done: "Saved" })],
  };
}
