// A form whose controls mirror the hash: each control's name is a key of the state.

import { h } from "./dom.js";
import { update } from "./route.js";

/** Gives the form, and `sync(state)`. Submitting it also clears the keys in `resets`. */
export function stateForm(attributes, children, resets = []) {
  const form = h("form", { autocomplete: "off", ...attributes }, children);
  const controls = [...form.querySelectorAll("[name]")];
  const valueOf = (each) => (each.type === "checkbox" ? each.checked && "1" : each.value.trim());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const values = controls.map((each) => [each.name, valueOf(each)]);
    update(Object.fromEntries([...resets.map((key) => [key, null]), ...values]));
  });
  form.addEventListener("change", ({ target }) => {
    if (target.matches("select, [type=checkbox]")) form.requestSubmit();
  });
  function sync(state) {
    for (const control of controls) {
      if (control.type === "checkbox") control.checked = Boolean(state[control.name]);
      else control.value = state[control.name] ?? "";
    }
  }
  return { form, sync };
}
