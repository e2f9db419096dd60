// What each kind of result says.

import { badge, h } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { href } from "../lib/route.js";

/** Each list of a result, with its heading. `link(row)` leads into the graph. */
export const KINDS = [
  ["facts", "Facts", fact],
  ["entities", "Entities", entity],
  ["rules", "Rules", (row) => [line(row.content), details(row, row.section, row.session_id)]],
  ["lessons", "Lessons", lesson],
  ["summaries", "Summaries", (row) => [line(row.summary), details(row, row.source)]],
  ["global_context", "Overview", bucket],
  ["chunks", "Notes", note],
  ["session_turns", "Session turns", turn],
  ["learned", "From the repository", learned],
  ["conversations", "From conversations", passage],
  ["nearest", "Weak matches", near],
];

function line(...parts) {
  return h("p", { class: "hit-line" }, parts);
}

function details(row, ...parts) {
  const shown = [...parts, row.dataset === "user" && "from user"].filter(Boolean);
  const spaced = shown.map((part, index) => [index > 0 && " · ", part]);
  return shown.length > 0 && h("p", { class: "muted small" }, spaced);
}

function flags(row) {
  const all = row.flags ?? (row.contested ? ["contested"] : []); // another machine's row has none
  return all.map((flag) => [badge(flag, "bad"), " "]);
}

function lesson(row) {
  return [line(h("b", {}, row.title), " ", flags(row)), line(row.text), details(row)];
}

function fact(row, link) {
  const words = [row.source, " ", h("code", {}, row.relation), " ", row.target];
  const until = row.held_until ?? row.valid_to;
  const term = [row.valid_from && `from ${row.valid_from}`, until && `until ${until}`];
  return [
    line(
      [h("a", { href: link(row) }, words), " "],
      row.status !== "current" && badge(row.status, "warn"),
      flags(row),
    ),
    row.description && line(row.description),
    row.condition && line(`When: ${row.condition}`),
    row.advice && line(`Do: ${row.advice}`),
    row.pitfall && line(`Avoid: ${row.pitfall}`),
    details(row, term.filter(Boolean).join(" "), row.evidence),
  ];
}

function entity(row, link) {
  return [
    line(h("a", { href: link(row) }, row.name), " ", row.type && badge(row.type)),
    row.description && line(row.description),
    details(row, ...(row.observations ?? []).map((each) => each.text)),
  ];
}

function note(row) {
  return [
    line(row.summary && h("b", {}, row.summary, " "), row.stale && badge("stale", "warn"), flags(row)),
    line(row.text),
    details(row, row.source, row.key),
  ];
}

function bucket(row) {
  return [
    line(h("b", {}, row.label), " ", row.stale && badge("stale", "warn")),
    line(row.summary ?? "No summary yet."),
    details(row, count(row.members, "entity", "entities")),
  ];
}

function learned(row) {
  return [line(h("b", {}, row.title)), row.text && line(row.text), details(row, row.source, row.author, row.day)];
}

function passage(row) {
  const link = h("a", { href: href("transcripts", { open: row.pointer }) }, "Open the conversation");
  return [line(row.text), details(row, row.role, row.date, link)];
}

function near(row) {
  const link = h("a", { href: href("memories", { dataset: row.dataset, id: row.id }) }, row.text);
  return [line(badge(row.kind), " ", link, " ", flags(row)), details(row)];
}

function turn(row) {
  const where = `session ${row.session_id}`;
  return [line(row.text), details(row, row.speaker ?? row.role, where, moment(row.occurred_at))];
}
