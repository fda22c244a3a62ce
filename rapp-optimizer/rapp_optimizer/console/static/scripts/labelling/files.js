// Uploading a log, and importing a jammer's schedule.

import { sendFile } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { change, checkbox, field, select } from "../parts/controls.js";
import { card } from "../parts/widgets.js";
import { link } from "../router.js";

const DATE_ORDERS = [
  ["", "Work it out"],
  ["dmy", "Day first"],
  ["mdy", "Month first"],
];

/** The readers' advice on unknown columns names an option of the command line. */
const advising = (advice) => (error) => {
  throw new Error(error.message.replace("with --column OURS=YOURS", advice));
};

/** `store(file, date order)` sends it. */
function fileForm(name, action, store, ...more) {
  const [input, order] = [h("input", { type: "file", "aria-label": name }), select(DATE_ORDERS)];
  const submit = change(action, async () => {
    if (!input.files.length) throw new Error("Choose a file first.");
    const outcome = await store(input.files[0], order.value || null);
    input.value = "";
    return outcome;
  });
  return [input, more, h(".row.fields", field("Dates such as 03/04", order), submit)];
}

export function uploadCard() {
  const names = h("input", { placeholder: "time=Clock, ul_snr=SINR" });
  const store = async (file, order) => {
    const column = names.value.split(",").flatMap((pair) => pair.trim() || []);
    const upload = await sendFile("/logs", file, { name: file.name, date_order: order, column }).catch(
      advising("under Other column names"),
    );
    location.hash = link("labelling", { log: upload.id });
    return `${counted(upload.rows, "report")} stored as log ${upload.id}.`;
  };
  return card("Upload a log", fileForm("Log file", "Upload", store, field("Other column names", names)));
}

export function scheduleCard(logId, afterwards) {
  const cleanBetween = h("input");
  const store = async (file, order) => {
    const labels = await sendFile("/labels/import", file, {
      log_id: logId,
      clean_between: cleanBetween.checked,
      date_order: order,
    }).catch(advising("by changing the file's header"));
    await afterwards();
    return `${counted(labels.length, "label")} imported.`;
  };
  return card(
    "Import a jammer's schedule",
    h(
      "p.small.muted",
      `A table of start and end, and if wanted cell, for ${logId ? "this log" : "the recordings"}. Times with no zone are UTC.`,
    ),
    fileForm("Schedule file", "Import", store, checkbox("The time in between is clean", cleanBetween)),
  );
}
