// Imports and exports the cells' details as a CSV file.

import { download, sendFile } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, whole } from "../format.js";
import { button, change } from "../parts/controls.js";
import { card, notice } from "../parts/widgets.js";

const MOST_NAMED = 20;

function someOf(names) {
  const more = names.length > MOST_NAMED ? ` and ${whole(names.length - MOST_NAMED)} more` : "";
  return names.slice(0, MOST_NAMED).join(", ") + more;
}

function outcomeOf({ changed, unchanged, unlisted, unused_columns: unused }) {
  return [
    notice("good", `${counted(changed, "cell")} changed, ${whole(unchanged)} unchanged.`),
    unlisted.length > 0 &&
      notice("warn", `Kept, but no xApp has ${someOf(unlisted)}: not connected yet, or misspelt.`),
    unused.length > 0 && notice("warn", `Columns left out: ${someOf(unused)}.`),
  ];
}

export function importCard(afterwards) {
  const input = h("input", { type: "file", "aria-label": "File of cells" });
  const outcome = h(".stack", { role: "status" });
  const store = change("Import", async () => {
    if (!input.files.length) throw new Error("Choose a file first.");
    const [file] = input.files;
    fill(outcome);
    // A browser will not read a chosen file again once it has been mended, so it has to be chosen anew.
    const result = await sendFile("/cell-details/import", file).finally(() => (input.value = ""));
    fill(outcome, outcomeOf(result));
    await afterwards();
    return "The file is imported.";
  });
  const save = button("Export (CSV)", () => download("cells.csv", "/cell-details/export"));
  return card(
    "From a file",
    h(
      "p.small.muted",
      "A CSV file with the column cell, and any of name, site, latitude, longitude and neighbours. ",
      "Cells and columns that it lacks stay as they are. An export has a row for every cell, to fill in.",
    ),
    input,
    h(".row", store, save),
    outcome,
  );
}
