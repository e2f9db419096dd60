// The graph with its controls, for the dashboard's page and for the single file.
//
// A `source` has `explore(arguments)` and `search(query, known)`, which gives `{ entities, more }`.
// The dashboard's also has `history`, `linkTo` and `memories`, and `ledger` is true there: it can be
// asked about an earlier point.

import { empty, failure, fill, h, loading } from "../lib/dom.js";
import { patch } from "../lib/patch.js";
import { update } from "../lib/route.js";
import { Canvas, canLabel } from "./canvas.js";
import { details } from "./details.js";
import { entityList, factList, legend } from "./lists.js";
import { decide } from "./looks.js";
import { Picture, gather, pagesOf } from "./picture.js";
import { Slider } from "./slider.js";
import { knownStops, validStops } from "./stops.js";
import { microsOf } from "./time.js";

const TERM_PAGES_MAX = 100;

const quietly = (changes) => update(changes, { replace: true });
const listed = (text) => (text ? text.split(",") : []);
const button = (label, onclick, more) => h("button", { type: "button", onclick, ...more }, label);

export class Explorer {
  #source;
  #canvas;
  #view;
  #picture;
  #state;
  #opened = new Map();
  #waiting = null;
  #busy = false;
  #closed = false;
  #search = h("input", {
    type: "search",
    "aria-label": "Search the graph",
    placeholder: "Search the graph",
    oninput: () => quietly({ q: this.#search.value }),
  });
  #ended = h("input", {
    type: "checkbox",
    onchange: () => update({ ended: this.#ended.checked && 1 }),
  });
  #valid = new Slider("True at", "When it was so in the world", "Now", (valid) =>
    quietly({ valid }),
  );
  #known = new Slider("Known at", "What the ledger had recorded", "Latest", (known) =>
    quietly({ known }),
  );
  #legend = h("div", { class: "graph-legend", role: "group", "aria-label": "Types" });
  #message = h("div", { class: "graph-message" }, loading());
  #details = h("section", { class: "card graph-details", "aria-label": "Details", hidden: true });
  #list = h("section", { class: "card graph-list", "aria-label": "The graph as a list" });

  constructor(root, source) {
    this.#source = source;
    const label = "The graph. The list beside it has the same facts.";
    const surface = h("div", { class: "graph-canvas", role: "img", "aria-label": label });
    const ended = h("label", { class: "check" }, this.#ended, "Also facts that do not hold");
    const zoom = [
      button("+", () => this.#canvas.zoom(1.3), { "aria-label": "Zoom in" }),
      button("−", () => this.#canvas.zoom(1 / 1.3), { "aria-label": "Zoom out" }),
      button("Fit", () => this.#canvas.fit()),
    ];
    const clocks = [this.#valid.element, source.ledger && this.#known.element];
    const stage = h(
      "div",
      { class: "card graph-stage" },
      h("header", {}, this.#search, ended, h("div", { class: "graph-zoom" }, zoom), this.#legend),
      h("div", { class: "graph-frame" }, surface, this.#message),
      h("footer", {}, clocks),
    );
    const onkeydown = ({ key }) => key === "Escape" && this.#view?.selected && this.#select(null);
    const side = h("div", { class: "graph-side" }, this.#details, this.#list);
    root.append(h("div", { class: "graph", onkeydown }, stage, side));
    this.#canvas = new Canvas(surface, { select: this.#select, expand: this.#expand });
  }

  /** One state at a time, and then only the newest, however fast a slider is dragged. */
  async render(state) {
    this.#waiting = this.#state = state;
    if (this.#busy) return;
    this.#busy = true;
    while (this.#waiting && !this.#closed) {
      const next = this.#waiting;
      this.#waiting = null;
      await this.#show(next).catch((error) => {
        const again = Object.fromEntries(Object.keys(next).map((key) => [key, null]));
        const reset = () => update({ ...again, dataset: next.dataset });
        fill(this.#message, failure(error), button("Start again", reset));
      });
    }
    this.#busy = false;
  }

  /** Draws the same state again, from a source that has changed. */
  refresh() {
    if (this.#state) this.render(this.#state);
  }

  close() {
    this.#closed = true;
    this.#canvas.close();
  }

  async #show(state) {
    const source = this.#source;
    const known = source.ledger && /^\d+$/.test(state.known ?? "") ? Number(state.known) : null;
    const wanted = { known, focus: state.focus, open: listed(state.open) };
    const [present, picture] = await gather(source.explore, wanted, this.#opened);
    const view = {
      ...wanted,
      at: microsOf(state.valid) ?? picture.now,
      query: state.q ?? "",
      hidden: listed(state.hide),
      ended: Boolean(state.ended),
      selected: state.select,
      pages: Math.min(Number(state.terms) || 1, TERM_PAGES_MAX),
      state,
    };
    const [about, beyond] = await Promise.all([
      view.selected && this.#about(view, picture),
      view.query.trim() && !picture.whole ? source.search(view.query, known) : { entities: [] },
    ]);
    if (this.#closed) return;
    const [before, hadNodes] = [this.#view, this.#picture?.nodes.size > 0];
    [this.#view, this.#picture] = [view, picture];
    const shown = decide(picture, view);
    if (!this.#waiting) this.#showControls(present, picture, view);
    this.#showLists(picture, view, shown, about, beyond);
    if (before?.selected !== view.selected) this.#details.scrollTop = 0;
    fill(this.#message, this.#advice(picture, shown));
    this.#draw(present, picture, shown, before, hadNodes);
  }

  #draw(present, picture, { looks }, before, hadNodes) {
    const [canvas, view] = [this.#canvas, this.#view];
    if (before && before.focus !== view.focus) canvas.clear();
    const isRefresh = before?.state === view.state;
    const labelled = canLabel(picture, looks);
    const grown = canvas.place(present, labelled);
    const first = canvas.place(picture, labelled) && present.nodes.size === 0;
    if (isRefresh) canvas.keepOnly(present, picture);
    canvas.paint(picture, looks, labelled);
    if ((grown || first) && !(isRefresh && hadNodes)) canvas.fit();
    if (view.selected && before?.selected !== view.selected) canvas.reveal(view.selected);
  }

  #showControls(present, picture, view) {
    if (this.#search.value !== view.query) this.#search.value = view.query;
    this.#ended.checked = view.ended;
    this.#valid.show(...validStops(present, picture, view.at, this.#source.ledger && "now"));
    if (this.#source.ledger) this.#known.show(...knownStops(present, picture));
    refill(this.#legend, legend([present, picture], view.hidden, update));
  }

  #showLists(picture, view, shown, about, beyond) {
    const elsewhere = beyond.entities.filter((node) => !picture.has(node.id));
    const hadFocus = this.#details.contains(document.activeElement);
    refill(this.#list, [
      entityList("Entities", shown.named, this.#select),
      entityList("Elsewhere in the graph", elsewhere, this.#centre),
      beyond.more > 0 && h("p", { class: "muted small" }, `${beyond.more} more match; type more of the name.`),
      factList(picture, shown.facts, view, this.#select),
    ]);
    this.#details.hidden = !about;
    refill(this.#details, about);
    if (hadFocus && document.activeElement === document.body) {
      (about ? this.#details : this.#list).querySelector("button")?.focus();
    }
  }

  async #about(view, picture) {
    const { explore, history, linkTo } = this.#source;
    const [id, as_of] = [view.selected, view.known === null ? undefined : `@${view.known}`];
    const around = new Picture(await pagesOf(explore, Array(view.pages).fill(id), as_of));
    const older = button("Show older facts", () => quietly({ terms: view.pages + 1 }), { "data-key": "older" });
    const subject = { [around.facts.has(id) ? "relation_id" : "entity"]: id, as_of };
    const events = history && around.has(id) && (await history(subject));
    const expanding = { disabled: !picture.expandable(id), "data-key": "expand" };
    const actions = !picture.whole && [
      button("Expand", () => this.#expand(id), expanding),
      button("Start from here", () => this.#centre(id)),
    ];
    const close = { class: "graph-close", "aria-label": "Close the details" };
    return [
      button("×", () => this.#select(null), close),
      details(around, view, {
        history: events,
        linkTo,
        older,
        select: this.#select,
        actions: actions && h("div", { class: "toolbar" }, actions),
      }),
    ];
  }

  #advice(picture, { looks, facts, named }) {
    const { known, query } = this.#view;
    if (picture.nodes.size === 0 && known === null && picture.whole) {
      const example = "mnemolog remember 'billing:System --owned_by--> Ada:Person'";
      const { memories } = this.#source;
      const others = memories && [". Notes and rules are under ", h("a", { href: memories }, "Memories"), "."];
      return empty("No entities or facts yet", "Try ", h("code", {}, example), others);
    }
    if (picture.nodes.size === 0) {
      return empty("None of this is known at this point", "Search for an entity to start from.");
    }
    if (looks.size === 0) return empty("Every type is hidden", "Switch one on in the legend.");
    const hint = (text) => h("p", { class: "graph-hint" }, text);
    if (query && facts.length + named.length === 0) return hint("Nothing on show matches.");
    return !picture.whole && hint("Part of a large graph. Double-click an entity to expand it.");
  }

  #select = (id) => update({ select: id, terms: null });

  #centre = (id) => update({ focus: id, select: id, open: null, q: null, terms: null });

  #expand = (id) => {
    if (this.#picture.expandable(id)) update({ open: [...this.#view.open, id].join(",") });
  };
}

/** Like `patch`, but the keyboard follows its button to another row. */
function refill(element, nodes) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  patch(element, nodes);
  const again = [...element.querySelectorAll("button")].find((each) => each.dataset.key === key);
  again?.focus({ preventScroll: true });
}
