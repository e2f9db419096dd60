// Asks for what an action needs. The dialog lies outside the page, so no refresh disturbs typing.

import { failure, field, fill, h } from "./dom.js";

/**
 * `fields` have a `name`, a `label`, and perhaps a `value` and `long`. The dialog stays open while
 * `submit` refuses. It closes if `opener` leaves the page, as it does when its memory is erased.
 */
export function ask({ title, note, fields = [], verb }, opener, submit) {
  const problem = h("div");
  const button = h("button", { class: "primary" }, verb);
  const onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    await submit(Object.fromEntries(new FormData(form))).then(
      () => dialog.close(),
      (error) => fill(problem, failure(error)),
    );
    button.disabled = false;
  };
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) button.click();
  };
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h("form", { class: "stack", autocomplete: "off", onsubmit, onkeydown },
    h("h2", {}, title),
    note && h("p", { class: "muted" }, note),
    fields.map(({ name, label, value, long }) =>
      field(label, long
        ? h("textarea", { name, rows: 8, required: true }, value)
        : h("input", { name, value, required: true }))),
    problem,
    h("div", { class: "toolbar" }, button, cancel));
  const watcher = new MutationObserver(() => opener.isConnected || dialog.close());
  const onclose = () => (watcher.disconnect(), dialog.remove());
  const dialog = h("dialog", { class: "card", "aria-label": title, onclose }, form);
  watcher.observe(document.querySelector("main"), { childList: true, subtree: true });
  document.body.append(dialog);
  dialog.showModal();
}
