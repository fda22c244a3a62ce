// Buttons and fields.

import { mayChange } from "../api.js";
import { h, ignoringDoubleClicks } from "../dom.js";
import { tell } from "./messages.js";

/** `act` cannot be started twice at once. What it returns, if that is text, is told to the user, as is its failure. */
export function button(label, act, kind = "") {
  const element = h("button", { type: "button", className: kind }, label);
  element.onclick = async () => {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true";
    try {
      const outcome = await act();
      if (typeof outcome === "string") tell(outcome);
    } catch (error) {
      tell(error.message, "bad");
    }
    element.ariaDisabled = null;
  };
  return element;
}

/** A button that takes the admin token. */
export function change(label, act, kind) {
  const element = ignoringDoubleClicks(button(label, act, kind));
  return mayChange()
    ? element
    : Object.assign(element, { disabled: true, title: "You signed in with the read-only token." });
}

/** Enter in a field presses `submit`, which is a button of this module. */
export function form(submit, ...content) {
  submit.type = "submit";
  return h("form.stack", { onsubmit: (event) => event.preventDefault() }, content, h(".row", submit));
}

export function cellSearch(oninput) {
  return h("input", { type: "search", placeholder: "Find a name, site or id", "aria-label": "Find a cell", oninput });
}

export const field = (label, control) => h("label.field", h("span", label), control);
export const checkbox = (label, input) => h("label.check", Object.assign(input, { type: "checkbox" }), label);

/** `options` is a list of [value, text]. */
export function select(options, properties = {}) {
  return h(
    "select",
    properties,
    options.map(([value, text]) => h("option", { value }, text)),
  );
}

export function numberIn(input, name) {
  if (input.value === "" || !input.checkValidity())
    throw new Error(`${name}: ${input.validationMessage || "give a number."}`);
  return input.valueAsNumber;
}
