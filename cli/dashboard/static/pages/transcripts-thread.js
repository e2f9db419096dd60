// The open conversation. The link's `open` points at the current message, and every move changes it.

import { call, coalesced } from "../lib/api.js";
import { copyButton } from "../lib/copy.js";
import { badge, empty, failure, fill, h, loading, warnings } from "../lib/dom.js";
import { count, moment, number } from "../lib/format.js";
import { onChange } from "../lib/live.js";
import { patch } from "../lib/patch.js";
import { update } from "../lib/route.js";
import { findPauses } from "./transcripts-pauses.js";
import { conversationOf, placeOf, pointerAt } from "./transcripts-pointer.js";
import { rail } from "./transcripts-rail.js";
import { MessageWindow } from "./transcripts-window.js";

const close = () => update({ open: null, host: null });

/** Gives `show(state)`, which keeps `pane` at the message that the state names. */
export function thread(pane, signal) {
  let open;
  addEventListener("keydown", (event) => open && onKey(event, open.view), { signal });
  const refuse = (mine, error) => {
    if (mine !== open) return;
    open = { key: null };
    fill(pane, h("header", {}, h("h2", { class: "grow" }, "Cannot open it"), closeButton()), failure(error));
  };
  const refresh = (mine) => mine?.ready?.then((view) => view.refresh?.()).catch((error) => refuse(mine, error));
  onChange(["transcripts"], coalesced(() => refresh(open)));
  return async ({ open: pointer, host, q: query }) => {
    if (!pointer) {
      open = null;
      return void fill(pane);
    }
    const base = conversationOf(pointer);
    const key = JSON.stringify([base ?? pointer, host, query]);
    if (open?.key !== key) {
      fill(pane, loading());
      open = { key, ready: build({ base, host, query }, placeOf(pointer)) };
    }
    const mine = open;
    try {
      const view = await mine.ready;
      if (mine !== open) return;
      if (!mine.view) fill(pane, view.nodes).querySelector("[tabindex]")?.focus();
      mine.view = view;
      await view.show?.(placeOf(pointer));
    } catch (error) {
      refuse(mine, error);
    }
  };
}

function onKey(event, view) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  if (event.key === "n") view?.step?.(1);
  if (event.key === "p" || event.key === "N") view?.step?.(-1);
  if (event.key === "Escape") close();
}

async function build({ base, host, query }, wanted) {
  if (!base) throw new Error("That is not a pointer; copy one whole from a search hit.");
  let outline = await call("outline_session", { path: base, host, query });
  if (!outline.places.length) {
    return { nodes: [empty("Nothing was said here", "It holds only text that the host injected."), closeButton()] };
  }
  // An outline that warns may be cut short, so that there are messages beyond its end.
  const beyond = (place) => (outline.warnings?.length ? place : outline.places.at(-1));
  const settle = (place) => outline.places.find((each) => each >= place) ?? beyond(place);
  const go = (place) => update({ open: pointerAt(base, place) }, { replace: true });
  const notices = h("div", { class: "talk-notices" }, warnings(outline));
  const onerror = (error) => fill(notices, failure(error));
  const pauses = findPauses(outline);
  const messages = new MessageWindow({ base, host, query, outline, pauses, onerror });
  const session = await messages.load(settle(wanted));
  let timeline = rail(outline, pauses, go);
  const follow = () => timeline.showView(messages.visible());
  messages.element.addEventListener("scroll", follow);
  const steps = stepper(() => outline.matches, go);
  const pointer = h("code", { class: "talk-pointer" });
  const tools = h("div", { class: "talk-tools" },
    query && steps.element, h("span", { class: "grow" }), pointer, copyButton("Copy the pointer"));
  const header = h("header", {}, heading(session, outline));
  return {
    nodes: [header, tools, notices,
      h("div", { class: "talk-body" }, messages.element, timeline.element)],
    step: steps.step,
    async refresh() {
      outline = await call("outline_session", { path: base, host, query });
      const [pauses, old] = [findPauses(outline), timeline.element];
      patch(header, heading(await messages.reload(outline, pauses), outline));
      old.replaceWith((timeline = rail(outline, pauses, go)).element);
      steps.standAt(placeOf(pointer.textContent));
      follow();
    },
    async show(place) {
      pointer.textContent = pointerAt(base, settle(place));
      steps.standAt(settle(place));
      if (await messages.show(settle(place))) follow();
    },
  };
}

function heading(session, outline) {
  const facts = [
    session.cwd,
    session.started_at && moment(session.started_at),
    count(session.count, "message"),
    session.archived && "archived: the agent has deleted its log",
  ];
  return [
    h("div", { class: "grow" },
      h("h2", { title: outline.title }, outline.title || session.session_id),
      h("p", { class: "talk-about" },
        badge(session.source),
        session.host && badge(session.host, "accent"),
        h("span", {}, facts.filter(Boolean).join(" · ")))),
    closeButton(),
  ];
}

function closeButton() {
  return h("button", { type: "button", title: "Close (Esc)", "aria-label": "Close", onclick: close }, "✕");
}

/** Steps through the matching messages from wherever the reader is, and wraps around. */
function stepper(matchesNow, go) {
  let here = 0;
  const step = (way) => {
    const matches = matchesNow();
    const next = way > 0
      ? (matches.find((place) => place > here) ?? matches[0])
      : (matches.findLast((place) => place < here) ?? matches.at(-1));
    if (next !== undefined) go((here = next));
  };
  const button = (sign, label, key, way) =>
    h("button", {
      type: "button", title: `${label} (${key})`, "aria-label": label, "aria-keyshortcuts": key,
      onclick: () => step(way),
    }, sign);
  const tally = h("output", { class: "talk-tally" });
  const standAt = (place) => {
    const matches = matchesNow();
    for (const each of buttons) each.disabled = !matches.length;
    const index = matches.indexOf((here = place));
    const all = count(matches.length, "matching message");
    tally.textContent = index < 0 ? all : `${number(index + 1)} of ${all}`;
  };
  const buttons = [button("↑", "Previous match", "p", -1), button("↓", "Next match", "n", 1)];
  return { element: [buttons, tally], step, standAt };
}
