// Chooses several cells, by name or id. What no cell is called is passed on as typed, for the rApp to judge.

import { cellOptions, fullName, nameOf } from "../cell_names.js";
import { fill, h } from "../dom.js";
import { field } from "./controls.js";

let choosersMade = 0;

export function cellChooser(label) {
  const chosen = new Set();
  const [suggestions, chips] = [h("datalist", { id: `cells-${++choosersMade}` }), h(".row.chips")];
  const input = h("input", { placeholder: "A name or an id, then Enter", autocomplete: "off", maxLength: 256 });
  input.setAttribute("list", suggestions.id);

  function chip(cell) {
    const onclick = () => {
      chosen.delete(cell);
      draw();
      input.focus();
    };
    const properties = { type: "button", onclick, title: fullName(cell), "aria-label": `Remove ${nameOf(cell)}` };
    return h("button.chip", properties, nameOf(cell), " ×");
  }
  const draw = () => fill(chips, [...chosen].map(chip));
  const typed = () => input.value.trim() || [];
  const get = () => [...new Set([...chosen].concat(typed()))];

  function set(cells) {
    chosen.clear();
    for (const cell of cells) chosen.add(cell);
    input.value = "";
    draw();
  }

  // A fleet's worth of options is made only when somebody wants them.
  input.onfocus = () =>
    fill(
      suggestions,
      cellOptions().map(([value, text]) => h("option", { value }, text)),
    );
  input.oninput = ({ inputType }) => {
    const isSuggestion = !inputType || inputType === "insertReplacementText";
    if (isSuggestion) set(get());
  };
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    set(get());
  };
  return Object.assign(h(".chooser", field(label, input), suggestions, chips), { get, set });
}
