// The form that adds a silence: for any cells, or as a shortcut for one.

import { send } from "../api.js";
import { scopeName } from "../cell_names.js";
import { nowS } from "../clock.js";
import { h } from "../dom.js";
import { dateTime, zone } from "../format.js";
import { cellChooser } from "../parts/cell_chooser.js";
import { change, checkbox, field, form } from "../parts/controls.js";
import { confirmed } from "../parts/messages.js";
import { timeField } from "../parts/time_fields.js";
import { card } from "../parts/widgets.js";
import { link } from "../router.js";

const EFFECT = "Nobody is paged, but incidents are still recorded, and one that outlasts the silence is paged then.";

const during = ({ start_s: startS, end_s: endS }) => `from ${dateTime(startS)} to ${dateTime(endS)} ${zone()}`;

/** `cellsOf()` gives the cells, or null for every cell. */
function silenceForm(cellsOf, afterwards, ...cellFields) {
  const [start, end] = [timeField("Starts", { earliestS: nowS }), timeField("Ends")];
  const reason = h("input", { maxLength: 1000 });

  function reset() {
    start.write("now");
    end.write("+1h");
    reason.value = "";
  }

  async function add() {
    const request = { cells: cellsOf(), start_s: start.get(), end_s: end.get(), reason: reason.value.trim() };
    if (request.end_s <= request.start_s) throw new Error("The silence must end after it starts, and in the future.");
    if (!request.reason) throw new Error("Give a reason, for your colleagues.");
    const consequence = `Nobody is paged about jamming in any cell ${during(request)}.`;
    if (!request.cells && !(await confirmed("Silence every cell?", consequence, "Silence every cell"))) return;
    const silence = await send("POST", "/silences", request);
    reset();
    await afterwards();
    return `Silenced ${scopeName(silence.cells)} ${during(silence)}.`;
  }

  reset();
  const submit = change("Silence", add, "primary");
  return form(submit, h("p.small.muted", EFFECT), cellFields, start, end, field("Reason", reason));
}

export function newSilenceCard(afterwards) {
  const chooser = cellChooser("Cells to silence");
  const everyCell = h("input", { onchange: () => (chooser.hidden = everyCell.checked) });

  function cellsOf() {
    if (everyCell.checked) return null;
    if (!chooser.get().length) throw new Error("Choose the cells to silence, or tick Every cell.");
    return chooser.get();
  }

  function added() {
    chooser.set([]);
    everyCell.checked = chooser.hidden = false;
    return afterwards();
  }

  const choice = checkbox("Every cell, also those that connect later", everyCell);
  return card("New silence", silenceForm(cellsOf, added, choice, chooser));
}

export function silenceShortcut(cell) {
  const summary = h("summary", "Silence this cell");
  const close = () => {
    element.open = false;
    summary.focus();
  };
  const all = h("a", { href: link("on-call") }, "See or end silences");
  const element = h(
    "details",
    summary,
    h(
      ".stack",
      silenceForm(() => [cell], close),
      all,
    ),
  );
  return element;
}
