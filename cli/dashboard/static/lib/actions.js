// Buttons that write. Each stands inside an element with `seenAt(result)`, which says what the
// person was looking at, so that the server can refuse an action on something that has changed.

import { ask } from "./dialog.js";
import { h, sentence } from "./dom.js";
import { isReadOnly, poll } from "./live.js";
import { request } from "./request.js";
import { href } from "./route.js";

const OUTCOMES_SHOWN_MAX = 3;

const outcomes = document.getElementById("outcomes");

export function seenAt({ dataset, seq }) {
  return { "data-dataset": dataset, "data-seen": seq };
}

/**
 * `action` has the operation's `name` and `args`, and `done`, which is said afterwards. That must
 * hold no stored text, since an erasure would not reach it. `ids` and `commits` name its subjects.
 * With a `form`, a dialog asks first, and `args` is a function of the answers. `reviews` says that
 * it takes its commits off the review list.
 */
export function actionButton(label, action, attributes = {}) {
  const onclick = async ({ currentTarget: button }) => {
    if (button.ariaDisabled) return;
    const { dataset, seen } = button.closest("[data-seen]").dataset;
    const send = (args) => perform(action, { dataset, seen: Number(seen), arguments: args });
    if (action.form) return ask(action.form, button, (answers) => send(action.args(answers)));
    button.ariaDisabled = "true"; // not `disabled`, which would drop the focus
    await send(action.args).catch(tellRefusal);
    button.ariaDisabled = null;
  };
  return !isReadOnly() && h("button", { type: "button", onclick, ...attributes }, label);
}

export function actionBar(...buttons) {
  return buttons.flat().some(Boolean) && h("div", { class: "actions" }, buttons);
}

export function undoLatest() {
  [...outcomes.querySelectorAll("[data-undo]")].at(-1)?.click();
}

async function perform({ name, ids, commits, reviews, done }, body) {
  const { dataset } = body;
  const reply = await request(`/actions/${name}`, { ...body, ids, commits }).finally(poll);
  const { commit, warnings = [] } = reply;
  const reopen = reviews ? commits : [];
  const undo = async ({ currentTarget }) => {
    currentTarget.parentElement.remove();
    const reversal = commit && { commits: [commit], arguments: { seq: commit } };
    await request("/actions/undo", { dataset, seen: reply.seq, reopen, ...reversal })
      .finally(poll)
      .then((undone) => tell(null, h("span", {}, "Undone. ", quoted(undone.warnings))), tellRefusal);
  };
  tell(warnings.length ? "warn" : null,
    h("span", { class: "grow" }, `${done}. `, quoted(warnings)),
    commit && h("a", { href: href("ledger", { dataset, commit }) }, `@${commit}`),
    (commit || reviews) &&
      h("button", { type: "button", "data-undo": true, title: "Ctrl-Z", onclick: undo }, "Undo"));
}

function tellRefusal(error) {
  tell("bad", h("span", { class: "grow", role: "alert" }, "Refused. ", quoted([error.message])));
}

function tell(tone, ...content) {
  const close = h("button", { type: "button", "aria-label": "Close", onclick: () => line.remove() }, "✕");
  const line = h("div", { class: "outcome", "data-tone": tone }, content, close);
  outcomes.append(line);
  if (outcomes.children.length > OUTCOMES_SHOWN_MAX) outcomes.firstChild.remove();
}

/** A warning or a refusal may quote a memory, so it stays only until memory changes again. */
function quoted(texts = []) {
  return h("span", { "data-quoted": true }, texts.map(sentence).join(" "));
}

export function dropQuotes() {
  for (const text of outcomes.querySelectorAll("[data-quoted]")) text.remove();
}
