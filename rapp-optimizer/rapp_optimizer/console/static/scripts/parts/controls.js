// Buttons and fields.

import { mayChange } from "../api.js";
import { h } from "../dom.js";
import { secondsOf, wallTime, zone } from "../format.js";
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
  const element = button(label, act, kind);
  return mayChange()
    ? element
    : Object.assign(element, { disabled: true, title: "You signed in with the read-only token." });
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

/** Two fields for a stretch of time. A bound that nobody has typed over keeps its fraction of a second. */
export function timeRange(onInput = () => {}) {
  const bounds = [NaN, NaN];
  const inputs = bounds.map((_, side) => {
    const input = h("input", { type: "datetime-local", step: 1, max: "5000-01-01T00:00" });
    input.oninput = () => {
      bounds[side] = secondsOf(input.value);
      onInput(bounds);
    };
    return input;
  });
  return {
    fields: [field(`From (${zone()})`, inputs[0]), field(`To (${zone()})`, inputs[1])],
    set(...given) {
      inputs.forEach((input, side) => {
        bounds[side] = given[side];
        input.value = Number.isFinite(given[side]) ? wallTime(given[side]) : "";
      });
    },
    get() {
      if (!(bounds[0] < bounds[1])) throw new Error("Give a stretch of time that ends after it starts.");
      return { start_s: bounds[0], end_s: bounds[1] };
    },
  };
}
