// Calls the read-only operations.

import { failure, fill, loading } from "./dom.js";
import { ownZone } from "./format.js";

const STALE = "This page has no valid token. Open the link that `mnemolog dashboard` printed.";

// The token moves from the address to local storage, which is this port's alone, as no cookie is.
const offered = new URLSearchParams(location.search).get("token");
let accepted = false;
history.replaceState(null, "", `/${location.hash}`);

function token() {
  return (!accepted && offered) || localStorage.getItem("token") || "";
}

/** Only once the server has taken it, so that an old link does not lock the other tabs out. */
function keepToken() {
  if (offered && !accepted) localStorage.setItem("token", offered);
  accepted = true;
}

/** The operation's result. Blank arguments are left out, and a refusal throws with its `code`. */
export async function call(tool, args = {}) {
  const given = Object.entries(args).filter(([, value]) => value != null && value !== "");
  const response = await fetch(`/api/${tool}`, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      Authorization: `Bearer ${token()}`,
      "Time-Zone": JSON.stringify(ownZone()),
    },
    body: JSON.stringify(Object.fromEntries(given)),
  }).catch(() => {
    throw new Error("The dashboard has stopped. Run `mnemolog dashboard` and open its new link.");
  });
  if (response.status === 401) throw Object.assign(new Error(STALE), { code: "unauthorized" });
  keepToken();
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  const message = body?.message ?? `${tool} failed; the dashboard's terminal shows why.`;
  throw Object.assign(new Error(message), { code: body?.code });
}

/** A `call` whose reply never comes once it has been called again. */
export function latest() {
  let newest;
  return (tool, args) =>
    new Promise((resolve, reject) => {
      const mine = (newest = call(tool, args));
      mine.then(
        (result) => mine === newest && resolve(result),
        (error) => mine === newest && reject(error),
      );
    });
}

/**
 * Gives `show(work)`, which fills `element` with the nodes that the async `work` returns, or with
 * its error. What an earlier `show` was still waiting for is dropped.
 */
export function region(element) {
  let newest;
  return async (work) => {
    const mine = (newest = Symbol());
    element.setAttribute("aria-busy", "true");
    if (!element.hasChildNodes()) fill(element, loading());
    const nodes = await Promise.resolve().then(work).catch(failure);
    if (mine !== newest) return;
    fill(element, nodes).removeAttribute("aria-busy");
  };
}
