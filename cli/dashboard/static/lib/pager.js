// The ways on from a list that is cut. Both are links, so reload and Back keep the place.

import { h } from "./dom.js";
import { number } from "./format.js";
import { hrefWith } from "./route.js";

export const LIMIT_MAX = 1000;

/** A whole number from the address, or else the fallback. */
export function whole(text, fallback = 0) {
  return /^\d+$/.test(text ?? "") ? Number(text) : fallback;
}

/** For a list that takes an offset, which the state holds under `key`. */
export function pager({ key = "offset", offset, size, shown, more }) {
  const onclick = ({ target }) => target.closest("section")?.scrollIntoView();
  const link = (label, to) => h("a", { href: hrefWith({ [key]: to || null }), "data-key": label, onclick }, label);
  return (offset > 0 || more) && h("nav", { class: "pager", "aria-label": "Pages of the list" },
    offset > 0 && link("Previous", Math.max(offset - size, 0)),
    shown > 0 && h("span", { class: "muted" }, `${number(offset + 1)}–${number(offset + shown)}`),
    more && link("Next", offset + size));
}

/** For a list that takes only a limit. */
export function showMore(limit, key = "limit") {
  const target = hrefWith({ [key]: Math.min(limit * 2, LIMIT_MAX) });
  return limit < LIMIT_MAX && h("p", { class: "pager" }, h("a", { href: target }, "Show more"));
}
