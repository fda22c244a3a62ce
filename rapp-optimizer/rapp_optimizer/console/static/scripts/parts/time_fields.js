// Fields for a time and for a stretch of time. Each says what it makes of the text, before anything is sent.

import { h, redrawing } from "../dom.js";
import { dateTime, utcOffset, zone } from "../format.js";
import { isFromNow, typedTimesS } from "../typed_time.js";
import { field } from "./controls.js";

const FORMS = "now, -2h, +30m, or a date such as 2025-06-15 14:30, on a 24-hour clock";
let fieldsMade = 0;

// What "now" and "-2h" mean moves on while they stand in a field.
setInterval(() => document.querySelectorAll(".time-field").forEach((each) => each.explain()), 1000);

/**
 * A time that was `set`, and not typed over, keeps its fraction of a second. One before `earliestS()` means that.
 * When the zone changes, the field keeps its moment and spells it in the new zone.
 */
export function timeField(label, { onInput = () => {}, earliestS = () => 0 } = {}) {
  let givenS = null;
  let typedS = [];
  const meaning = h("span.small.muted", { id: `time-meaning-${++fieldsMade}` });
  const input = h("input", {
    type: "text",
    placeholder: "now, -2h or a date",
    autocomplete: "off",
    spellcheck: false,
    "aria-describedby": meaning.id,
  });
  const title = h("span");
  const element = h(".time-field", field(title, input), meaning);
  const seconds = () => givenS ?? (readText().length === 1 ? Math.max(typedS[0], earliestS()) : NaN);
  const readText = () => (typedS = typedTimesS(input.value));
  const whichOfTwo = () => typedS.length > 1 && `Comes twice: add ${typedS.map(utcOffset).join(" or ")}`;

  function explain() {
    const isUnread = Number.isNaN(seconds());
    const text = isUnread ? whichOfTwo() || "Try now, -2h or 2025-06-15 14:30" : `${dateTime(seconds())} ${zone()}`;
    meaning.textContent = givenS == null && input.value.trim() ? text : "";
    input.ariaInvalid = isUnread && input.value.trim() ? "true" : null;
  }

  function write(text, timeS = null) {
    [input.value, givenS] = [text, timeS];
    explain();
  }

  const set = (timeS) => (Number.isFinite(timeS) ? write(dateTime(timeS), timeS) : write(""));

  function redraw() {
    title.textContent = `${label} (${zone()})`;
    if (givenS != null) set(givenS);
    else write(typedS.length === 1 && !isFromNow(input.value) ? dateTime(typedS[0]) : input.value);
  }

  redraw();
  input.oninput = () => {
    givenS = null;
    explain();
    onInput();
  };
  return Object.assign(redrawing(element, redraw), {
    explain,
    seconds,
    write,
    set,
    get() {
      if (!Number.isNaN(seconds())) return seconds();
      if (typedS.length < 2) throw new Error(`${label}: give ${FORMS}.`);
      const [first, second] = typedS.map(utcOffset);
      throw new Error(`${label}: the clocks go back then. Add ${first} for the first time, or ${second} for the second.`);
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
