// Every request to the server goes through here, with the token and the browser's zone.

import { ownZone } from "./format.js";

const STOPPED =
  "The dashboard has stopped, so this page is out of date. " +
  "Run `mnemolog dashboard` and open its new link.";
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

const refusal = (message, code) => Object.assign(new Error(message), { code });

/** The reply's JSON. With a `body` it is a POST. A refusal throws, with its `code`. */
export async function request(path, body) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: {
      "Content-Type": "application/json",
      Authorization: `Bearer ${token()}`,
      "Time-Zone": JSON.stringify(ownZone()),
    },
    body: body && JSON.stringify(body),
    referrerPolicy: "same-origin", // or some browsers would send the origin as null
  }).catch(() => {
    throw refusal(STOPPED, "stopped");
  });
  if (response.status === 401) throw refusal(STALE, "unauthorized");
  keepToken();
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw refusal(reply?.message ?? `${path} failed; the dashboard's terminal shows why.`, reply?.code);
}
