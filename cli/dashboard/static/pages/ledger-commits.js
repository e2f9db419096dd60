// One page of commits, each with its events and the buttons that make it an end of the diff.

import { call, region } from "../lib/api.js";
import { badge, empty, h, warnings } from "../lib/dom.js";
import { count, moment, number } from "../lib/format.js";
import { current, update } from "../lib/route.js";

const EVENTS_FOLDED_MAX = 4;
const EVENTS_UNFOLDED_MAX = 1000;
const TONES = new Map([
  ["assert", "good"],
  ["create", "accent"],
  ["supersede", "warn"],
  ["undo", "warn"],
  ["forget", "bad"],
  ["erase", "bad"],
]);

export async function commitPage(dataset, as_of) {
  const page = await call("list_commits", { dataset, as_of, events: EVENTS_FOLDED_MAX });
  if (!page.commits.length) {
    const command = h("code", {}, "mnemolog remember");
    return empty("No commits yet", "Each write becomes a commit. Make one with ", command, ".");
  }
  const rows = page.commits.map((each) => commit(dataset, each));
  const older = h("button", { onclick: () => update({ at: page.older }) }, "Older commits");
  return [
    warnings(page),
    h("ol", { class: "rows" }, rows),
    h("footer", {}, page.older ? older : h("span", { class: "muted" }, "The ledger starts here.")),
  ];
}

/** Done in place, so that choosing a point neither folds a commit nor moves the focus. */
export function markChosen(list, state) {
  for (const button of list.querySelectorAll("[data-end]")) {
    button.setAttribute("aria-pressed", state[button.dataset.end] === button.value);
  }
}

function commit(dataset, row) {
  const [{ at, actor, channel }] = row.events;
  const point = `@${row.last}`;
  const pick = (end, text) => {
    const onclick = () => update({ [end]: current().state[end] === point ? null : point });
    const label = `Compare ${end} ${point}`;
    return h("button", { "data-end": end, value: point, "aria-label": label, onclick }, text);
  };
  const alone = () => update({ from: `@${row.first - 1}`, to: point });
  const body = h("div");
  const unfold = async () => {
    const args = { dataset, as_of: point, limit: 1, events: EVENTS_UNFOLDED_MAX };
    await region(body)(async () => eventList((await call("list_commits", args)).commits[0]));
    body.querySelector("ol")?.focus({ preventScroll: true });
  };
  body.append(eventList(row, unfold));
  return h(
    "li",
    { class: "commit" },
    h(
      "header",
      {},
      h("button", { class: "commit-point", title: "Show what it changed", onclick: alone }, point),
      h("time", { datetime: at }, moment(at, { seconds: true })),
      h("span", { class: "muted small grow" }, `${actor} · ${channel}`),
      h("code", { class: "muted", title: row.hash }, row.hash.slice(0, 8)),
      pick("from", "From"),
      pick("to", "To"),
    ),
    body,
  );
}

function eventList(row, unfold) {
  const left = row.last - row.first + 1 - row.events.length;
  const rest = unfold
    ? h("button", { class: "commit-more", onclick: unfold }, count(left, "more event"))
    : h("span", { class: "muted small" }, `${number(left)} more are in \`mnemolog log\`.`);
  const lines = row.events.map((event) =>
    h(
      "li",
      { class: "event" },
      h("code", { class: "muted" }, event.seq),
      h("span", { title: event.type }, badge(action(event), TONES.get(event.action))),
      h("span", {}, event.text),
    ),
  );
  return h("ol", { class: "events", tabindex: -1 }, lines, left > 0 && h("li", {}, rest));
}

function action(event) {
  const words = event.action.replaceAll("_", " ");
  return words.includes(" ") ? words : `${words} ${event.kind.replace("relation", "fact")}`;
}
