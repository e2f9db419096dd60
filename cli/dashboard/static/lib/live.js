// Polls the server's stamps, and tells the page when what it shows may have changed.

import { request } from "./request.js";

const POLL_MILLISECONDS = 600;

let listeners = [];
let known = {};
let watched = null;
let readOnly = true;
let report = () => {};

export const isReadOnly = () => readOnly;

/** Until the page is left. The topics are the keys of `stamps` in changes.py. */
export function onChange(topics, listener) {
  listeners.push({ topics, listener });
}

/** Call it before a page reads anything, so that no write falls between the two. */
export async function watch(dataset) {
  [listeners, known, watched] = [[], {}, dataset];
  await poll();
}

/** `onstatus` is given the error that keeps the page from being live, or null. */
export async function startPolling(onstatus) {
  report = onstatus;
  document.addEventListener("visibilitychange", poll);
  while (true) {
    await new Promise((wake) => setTimeout(wake, POLL_MILLISECONDS));
    if (!document.hidden) await poll();
  }
}

export async function poll() {
  const dataset = watched;
  if (dataset === null) return;
  const reply = await request(`/changes?${new URLSearchParams({ dataset })}`).catch((error) => error);
  if (dataset !== watched) return;
  if (reply instanceof Error) return report(reply);
  report(null);
  const changed = Object.keys(known).filter((topic) => known[topic] !== reply.stamps[topic]);
  [known, readOnly] = [reply.stamps, reply.read_only];
  for (const { topics, listener } of listeners) {
    if (topics.some((topic) => changed.includes(topic))) listener();
  }
}
