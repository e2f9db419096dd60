// The stretch of a conversation that is on the page. It is bounded, however long the whole is.

import { call } from "../lib/api.js";
import { h, nodesOf } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { arrange } from "../lib/patch.js";
import { bestMark, message } from "./transcripts-message.js";
import { describePause } from "./transcripts-pauses.js";
import { cursorAt, placeOf, pointerAt } from "./transcripts-pointer.js";

const PAGE_MESSAGES = 100;
const SHOWN_MESSAGES_MAX = 300;

export class MessageWindow {
  #messages = new Map();
  #newest;

  /** `source` is `{ base, host, query, outline, pauses, onerror }`. */
  constructor(source) {
    this.source = source;
    this.element = h("div", { class: "talk-messages", tabindex: 0, role: "group", "aria-label": "Messages" });
  }

  /** Scrolls to a message, or to its first match. False if a later request has overtaken it. */
  async show(place) {
    const mine = (this.#newest = Symbol());
    if (!this.#messages.has(place)) await this.load(place, mine);
    const found = this.#messages.get(place);
    if (this.source.outline.matches.includes(place)) await found?.reveal();
    if (mine !== this.#newest || !found) return false;
    this.element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    found.element.setAttribute("aria-current", "true");
    found.element.querySelector("details")?.setAttribute("open", "");
    const top = this.#offset(bestMark(found.element) ?? found.element);
    this.element.scrollTop += top - this.element.clientHeight / 3;
    return true;
  }

  /** Adds the page around a place, and gives get_session's reply. */
  async load(place, mine = (this.#newest = Symbol())) {
    const { base, host } = this.source;
    const page = await call("get_session", { path: pointerAt(base, place), host, limit: PAGE_MESSAGES });
    const messages = await this.#messagesOf(page);
    if (mine !== this.#newest) return page;
    const isAdjacent = messages.some(([at]) => this.#messages.has(at));
    this.#messages = new Map([...(isAdjacent ? this.#messages : []), ...messages]);
    const nearest = [...this.#messages].sort(([a], [b]) => Math.abs(a - place) - Math.abs(b - place));
    this.#messages = new Map(nearest.slice(0, SHOWN_MESSAGES_MAX).sort(([a], [b]) => a - b));
    this.#draw();
    return page;
  }

  /** Reads the same stretch again, with what has followed it if it reached the end. */
  async reload(outline, pauses) {
    const [{ base, host }, places, mine] = [this.source, [...this.#messages.keys()], this.#newest];
    const growth = places.at(-1) >= this.source.outline.places.at(-1) ? PAGE_MESSAGES : 0;
    const limit = Math.min(places.length + growth, SHOWN_MESSAGES_MAX + PAGE_MESSAGES);
    Object.assign(this.source, { outline, pauses });
    const page = await call("get_session", { path: base, host, cursor: cursorAt(base, places[0], limit) });
    const messages = await this.#messagesOf(page);
    if (mine !== this.#newest) return this.reload(outline, pauses);
    this.#messages = new Map(messages);
    this.#draw();
    return page;
  }

  /** Pairs of a place and its message. One that is on the page, and has not changed, is kept. */
  async #messagesOf({ messages: rows }) {
    const { query, outline } = this.source;
    const matches = new Set(outline.matches);
    const matching = rows.filter((row) => matches.has(placeOf(row.pointer)));
    const texts = matching.map((row) => row.text);
    const { parts } = texts.length ? await call("mark_matches", { query, texts }) : { parts: [] };
    return rows.map((row) => {
      const known = this.#messages.get(placeOf(row.pointer));
      const isSame = JSON.stringify(known?.row) === JSON.stringify(row);
      return [placeOf(row.pointer), isSame ? known : message(row, parts[matching.indexOf(row)], this.source)];
    });
  }

  /** The places of the messages in view. */
  visible() {
    const { top, bottom } = this.element.getBoundingClientRect();
    const inView = ([, { element }]) => {
      const box = element.getBoundingClientRect();
      return box.bottom > top && box.top < bottom;
    };
    return [...this.#messages].filter(inView).map(([place]) => place);
  }

  #draw() {
    const { outline: { places }, pauses } = this.source;
    const shown = [...this.#messages.keys()];
    const earlier = places.filter((place) => place < shown[0]).length;
    const later = places.filter((place) => place > shown.at(-1)).length;
    arrange(this.element, nodesOf([
      earlier > 0 && this.#more(count(earlier, "earlier message"), shown[0]),
      [...this.#messages].map(([place, { element }]) => [
        pauses.has(place) && h("div", { class: "talk-pause" }, describePause(pauses.get(place))),
        element,
      ]),
      later > 0 && this.#more(count(later, "later message"), shown.at(-1)),
    ]));
  }

  /** The message at the edge stays where it is on the screen, and takes the focus. */
  #more(label, edge) {
    const { element } = this.#messages.get(edge);
    const extend = async () => {
      const before = this.#offset(element);
      await this.load(edge).catch(this.source.onerror);
      if (!element.isConnected) return;
      this.element.scrollTop += this.#offset(element) - before;
      element.focus({ preventScroll: true });
    };
    return h("button", { type: "button", class: "talk-more", onclick: extend }, label);
  }

  #offset(element) {
    return element.getBoundingClientRect().top - this.element.getBoundingClientRect().top;
  }
}
