// Calls the read-only operations, and keeps what they gave on the page current.

import { failure, fill, loading } from "./dom.js";
import { onChange } from "./live.js";
import { patch } from "./patch.js";
import { request } from "./request.js";

/** The operation's result. Blank arguments are left out, and a refusal throws with its `code`. */
export function call(tool, args = {}) {
  const given = Object.entries(args).filter(([, value]) => value != null && value !== "");
  return request(`/api/${tool}`, Object.fromEntries(given));
}

/** Gives a function that runs `work`. Calls that come while it runs make it run once more. */
export function coalesced(work) {
  let [running, wanted] = [false, false];
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}

/**
 * Gives `show(work)`, which fills `element` with the nodes that the async `work` returns, or with
 * its error. What an earlier `show` was still waiting for is dropped. The latest `work` runs again
 * whenever one of the `topics` changes. A slow `work` may pass some nodes to its argument
 * meanwhile, which are shown if the element is still waiting for its first ones.
 */
export function region(element, topics = ["memory"]) {
  let current, newest, drawn;
  const draw = async (work) => {
    const mine = (newest = Symbol());
    const meanwhile = (nodes) => mine === newest && element.ariaBusy && patch(element, nodes);
    const nodes = await Promise.resolve(meanwhile).then(work).catch(failure);
    if (mine === newest) patch(element, nodes).removeAttribute("aria-busy");
  };
  // It waits for the first drawing, which steady writes would otherwise put off for ever.
  onChange(topics, coalesced(() => drawn?.then(() => draw(current))));
  return (work) => {
    element.setAttribute("aria-busy", "true");
    if (!element.hasChildNodes()) fill(element, loading());
    return (drawn = draw((current = work)));
  };
}
