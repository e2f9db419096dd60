// Builds elements. A child that is a string becomes a text node, so stored text stays text.

/** `h("p", { class: "muted", onclick }, "text", [more])`. Null and false are left out. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

function isShown(value) {
  return value != null && value !== false;
}

export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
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

export function failure(error) {
  const message = error.message.replace(/^./, (first) => first.toUpperCase());
  return h("div", { class: "notice", "data-tone": "bad", role: "alert" }, message);
}

export function warnings(result) {
  return (result.warnings ?? []).map((text) =>
    h("div", { class: "notice", "data-tone": "warn" }, text),
  );
}
