// Fields for a time and for a stretch of time. Each says what it makes of the text, before anything is sent.

import { h } from "../dom.js";
import { dateTime, zone } from "../format.js";
import { typedTimeS } from "../typed_time.js";
import { field } from "./controls.js";

const FORMS = "now, -2h, +30m, or a date such as 2025-06-15 14:30";
let fieldsMade = 0;

// What "now" and "-2h" mean moves on while they stand in a field.
setInterval(() => document.querySelectorAll(".time-field").forEach((each) => each.explain()), 1000);

/** A time that was `set`, and not typed over, keeps its fraction of a second. One before `earliestS()` means that. */
export function timeField(label, { onInput = () => {}, earliestS = () => 0 } = {}) {
  let givenS = null;
  const meaning = h("span.small.muted", { id: `time-meaning-${++fieldsMade}` });
  const input = h("input", {
    type: "text",
    placeholder: "now, -2h or a date",
    autocomplete: "off",
    spellcheck: false,
    "aria-describedby": meaning.id,
  });
  const element = h(".time-field", field(`${label} (${zone()})`, input), meaning);
  const seconds = () => givenS ?? Math.max(typedTimeS(input.value), earliestS());

  function explain() {
    const isUnread = Number.isNaN(seconds());
    const text = isUnread ? "Try now, -2h or 2025-06-15 14:30" : `${dateTime(seconds())} ${zone()}`;
    meaning.textContent = givenS == null && input.value.trim() ? text : "";
    input.ariaInvalid = isUnread && input.value.trim() ? "true" : null;
  }

  function write(text, timeS = null) {
    [input.value, givenS] = [text, timeS];
    explain();
  }

  input.oninput = () => {
    givenS = null;
    explain();
    onInput();
  };
  return Object.assign(element, {
    explain,
    seconds,
    write,
    set: (timeS) => (Number.isFinite(timeS) ? write(dateTime(timeS), timeS) : write("")),
    get() {
      if (Number.isNaN(seconds())) throw new Error(`${label}: give ${FORMS}.`);
      return seconds();
    },
  });
}

export function timeRange(onInput = () => {}) {
  const changed = () => onInput(fields.map((each) => each.seconds()));
  const fields = ["From", "To"].map((label) => timeField(label, { onInput: changed }));
  return {
    fields,
    hasFocus: () => fields.some((each) => each.contains(document.activeElement)),
    set: (...given) => fields.forEach((each, side) => each.set(given[side])),
    get() {
      const [startS, endS] = fields.map((each) => each.get());
      if (startS >= endS) throw new Error("Give a stretch of time that ends after it starts.");
      return { start_s: startS, end_s: endS };
    },
  };
}
