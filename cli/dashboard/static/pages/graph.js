// The page Graph: the explorer, over the dashboard's operations.

import "../../vendor/cytoscape/cytoscape.min.js";
import { Explorer } from "../graph/explorer.js";
import { call } from "../lib/api.js";
import { onChange } from "../lib/live.js";
import { href } from "../lib/route.js";

const REPLIES_KEPT_MAX = 300;
const HISTORY_EVENTS = 20;

export function mount(root, { dataset, signal }) {
  let ask = remembering();
  const explorer = new Explorer(root, {
    ledger: true,
    explore: (args) => ask("explore", { ...args, varied: true, dataset }),
    history: (args) => ask("history", { ...args, limit: HISTORY_EVENTS, dataset }),
    search: (query, known) => {
      const as_of = known === null ? null : `@${known}`;
      return ask("find_entities", { query, as_of, dataset });
    },
    memories: href("memories"),
    linkTo: (pointer) =>
      pointer.startsWith("transcript://") && href("transcripts", { open: pointer }),
  });
  onChange(["memory"], () => {
    ask = remembering();
    explorer.refresh();
  });
  signal.addEventListener("abort", () => explorer.close());
  return (state) => explorer.render(state);
}

/** A `call` that asks each thing once, so that dragging a slider back costs nothing. */
function remembering() {
  const replies = new Map();
  return async (tool, args) => {
    const key = JSON.stringify([tool, args]);
    const reply = replies.get(key) ?? (await call(tool, args));
    replies.delete(key);
    replies.set(key, reply);
    if (replies.size > REPLIES_KEPT_MAX) replies.delete(replies.keys().next().value);
    return reply;
  };
}
