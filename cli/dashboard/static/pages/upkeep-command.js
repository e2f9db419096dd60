// A command to copy. The dashboard changes nothing itself.

import { copyButton } from "../lib/copy.js";
import { h } from "../lib/dom.js";

export function command(label, line) {
  const code = h("code", {}, line);
  return h("div", { class: "upkeep-command" },
    h("span", {}, label), code, copyButton(code, `Copy the command: ${label}`));
}
