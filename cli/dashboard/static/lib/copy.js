// A button that copies the text of the element before it.

import { h } from "./dom.js";

const CONFIRMED_MILLISECONDS = 1500;

export function copyButton(label) {
  return h("button",
    { type: "button", class: "copy", "aria-label": label, "aria-live": "polite", onclick: copy }, "Copy");
}

async function copy({ currentTarget: button }) {
  const source = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(source); // the browser refused, so it is left to the keys
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), CONFIRMED_MILLISECONDS);
}
