// Uploading a log, and choosing a jammer's schedule to import.

import { asSentence, get, remove, sendFile } from "../api.js";
import { h, region } from "../dom.js";
import { counted, dateTime } from "../format.js";
import { change, field } from "../parts/controls.js";
import { confirmed, tell } from "../parts/messages.js";
import { card } from "../parts/widgets.js";
import { link } from "../router.js";
import { CONTROLS, dateOrderSelect, namingControls } from "./file_options.js";
import { previewImport } from "./import_preview.js";

const IMPORTS_SHOWN = 10;

function chosenFile(input) {
  if (!input.files.length) throw new Error("Choose a file first.");
  return input.files[0];
}

export function uploadCard() {
  const input = h("input", { type: "file", "aria-label": "Log file" });
  const [names, order] = [h("input", { placeholder: "time=Clock, ul_snr=SINR" }), dateOrderSelect()];
  const store = change("Upload", async () => {
    const file = chosenFile(input);
    const column = names.value.split(",").flatMap((pair) => pair.trim() || []);
    const upload = await sendFile("/logs", file, { name: file.name, date_order: order.value || null, column }).catch(
      (error) => Promise.reject(new Error(namingControls(error.message))),
    );
    input.value = "";
    location.hash = link("labelling", { log: upload.id });
    const stored = `${counted(upload.rows, "report")} stored as log ${upload.id}.`;
    return [stored, ...upload.warnings.map(asSentence)].join(" ");
  });
  return card(
    "Upload a log",
    input,
    field(CONTROLS.column, names),
    h(".row.fields", field(CONTROLS.date_order, order), store),
  );
}

function importList(afterwards) {
  const undo = (each) => async () => {
    const consequence = `${counted(each.standing_labels, "label")} will be withdrawn, with any corrections.`;
    if (!(await confirmed(`Undo the import of ${each.name}?`, consequence, "Undo the import"))) return;
    await remove(`/label-imports/${each.id}`).finally(afterwards);
    return "The import is undone.";
  };
  const line = (each) =>
    h(
      ".row",
      h(
        "span.small.grow",
        each.name,
        h("br"),
        h("span.muted", `${counted(each.standing_labels, "label")} · ${each.author} · ${dateTime(each.created_s)}`),
      ),
      Object.assign(change("Undo", undo(each), "quiet"), { ariaLabel: `Undo import ${each.id}` }),
    );
  return region((imports) => imports.filter((each) => each.standing_labels).slice(0, IMPORTS_SHOWN).map(line));
}

export function scheduleCard(logId, afterwards) {
  const input = h("input", { type: "file", "aria-label": "Schedule file" });
  const list = () => get("/label-imports", { log_id: logId, limit: 100 }).then(imports.show);
  const refresh = () => Promise.all([afterwards(), list()]);
  const imports = importList(refresh);
  const preview = change("Preview", async () => {
    // What is imported must be what was previewed, and a browser will not read a file again once it has changed.
    const chosen = chosenFile(input);
    const file = new File([await chosen.arrayBuffer().finally(() => (input.value = ""))], chosen.name);
    const labels = await previewImport(file, logId);
    if (!labels) return;
    await refresh();
    return `${counted(labels.length, "label")} imported.`;
  });
  list().catch((error) => tell(error.message, "bad"));
  return card(
    "Import a jammer's schedule",
    h(
      "p.small.muted",
      `A CSV or .xlsx table of start and end, and if wanted cell, for ${logId ? "this log" : "the recordings"}. `,
      "Nothing is stored until you have seen the preview.",
    ),
    input,
    h(".row", preview),
    imports,
  );
}
