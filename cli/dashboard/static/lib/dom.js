// Builds elements. A child that is a string becomes a text node, so stored text stays text.

const UNFOLDED_CHARS_MAX = 600;
const handlers = new WeakMap();

/** `h("p", { class: "muted", onclick }, "text", [more])`. Null and false are left out. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") handle(element, name.slice(2), value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

function handle(element, type, handler) {
  handlers.set(element, { ...handlers.get(element), [type]: handler });
  element.addEventListener(type, dispatch);
}

function dispatch(event) {
  handlers.get(event.currentTarget)?.[event.type]?.(event);
}

/** For an element that stays on the page in place of a fresh one. */
export function takeHandlers(element, fresh) {
  handlers.delete(element);
  for (const entry of Object.entries(handlers.get(fresh) ?? {})) handle(element, ...entry);
}

export function fill(element, ...children) {
  element.replaceChildren(...nodesOf(children));
  return element;
}

export function nodesOf(children) {
  const shown = children.flat(Infinity).filter(isShown);
  return shown.map((child) => (child instanceof Node ? child : new Text(child)));
}

function isShown(value) {
  return value != null && value !== false;
}

export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/** A select whose first option, `any`, is blank. `options` are pairs of a value and its label. */
export function choice(name, any, options) {
  return h("select", { name }, [["", any], ...options].map(([value, label]) => h("option", { value }, label)));
}

/** A stored text. A long one shows its start until it is unfolded. */
export function unfolding(text) {
  if (text.length <= UNFOLDED_CHARS_MAX) return h("p", { class: "text" }, text);
  const start = h("span", {}, `${text.slice(0, UNFOLDED_CHARS_MAX / 2).toWellFormed()}… `);
  return h("details", { class: "unfolding" }, h("summary", {}, start), h("p", { class: "text" }, text));
}

/** `tone` is "good", "warn", "bad" or "accent". */
export function badge(text, tone) {
  return h("span", { class: "badge", "data-tone": tone }, text);
}

export function empty(title, ...advice) {
  return h("div", { class: "state" }, h("strong", {}, title), h("p", {}, advice));
}

export function loading(text = "Loading…") {
  return h("div", { class: "state state-loading", role: "status" }, text);
}

export function sentence(text) {
  return text.replace(/^./, (first) => first.toUpperCase());
}

export function failure(error) {
  return h("div", { class: "notice", "data-tone": "bad", role: "alert" }, sentence(error.message));
}

/** Several are folded into one line, so that they do not crowd out the results. */
export function warnings({ warnings: texts = [] }) {
  const attributes = { class: "notice small", "data-tone": "warn" };
  if (texts.length < 2) return texts.map((text) => h("div", attributes, text));
  const summary = h("summary", {}, `${texts.length} warnings`);
  return h("details", attributes, summary, texts.map((text) => h("p", {}, text)));
}
