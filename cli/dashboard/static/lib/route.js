// The hash holds all state: `#/recall?dataset=shop&q=billing`.

export function current() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { page, state: Object.fromEntries(new URLSearchParams(query)) };
}

/** A link's target. It keeps the dataset unless `state` names one, and leaves out blanks. */
export function href(page, state = {}) {
  const entries = Object.entries({ dataset: current().state.dataset, ...state });
  const kept = entries.filter(([, value]) => value != null && value !== "" && value !== false);
  const query = new URLSearchParams(kept).toString();
  return `#/${page}${query && "?"}${query}`;
}

/** The present page with some of its state changed. Null removes a key. */
export function hrefWith(changes) {
  const { page, state } = current();
  return href(page, { ...state, ...changes });
}

/** Go to `hrefWith(changes)`. `replace` adds no step for Back, as suits a slider. */
export function update(changes, { replace = false } = {}) {
  const target = hrefWith(changes);
  history[replace || target === location.hash ? "replaceState" : "pushState"](null, "", target);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
