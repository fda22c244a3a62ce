// Shows what importing a schedule would do, again whenever an option changes, and imports it when told to.

import { sendFile } from "../api.js";
import { fill, h } from "../dom.js";
import { capitalised, counted, dateTime, duration, LOCAL_ZONE, whole, zone } from "../format.js";
import { badge } from "../parts/badges.js";
import { button, change, checkbox, field } from "../parts/controls.js";
import { notice, table } from "../parts/widgets.js";
import { CONTROLS, dateOrderSelect, namingControls, zoneSelect } from "./file_options.js";

const MOST_ROWS = 200;
const MOST_NOTICES = 5;
const OUTCOMES = { new: "New", repeat: "Stands already", outside: "Touches no report" };

const sentence = (text) => `${capitalised(namingControls(text)).replace(/\.$/, "")}.`;
const isNew = (label) => label.outcome === "new";
const needsALook = (label) => label.outcome === "outside" || label.conflicts.length > 0;

function conflictText({ label, start_s: startS, end_s: endS }) {
  const when = `${label.label} for ${duration(endS - startS)} from ${dateTime(startS)}`;
  return label.incident_id
    ? `The verdict by ${label.author} says ${when}, and outranks it.`
    : `Label ${label.id} by ${label.author} says ${when}.`;
}

function labelTable(labels) {
  const columns = [
    ["Row", (label) => String(label.row ?? "between")],
    ["Label", (label) => badge(label.label)],
    [`From (${zone()})`, (label) => dateTime(label.start_s), "time"],
    ["To", (label) => dateTime(label.end_s), "time"],
    ["For", (label) => (label.cell ?? "Every cell") + (label.ue ? `, UE ${label.ue}` : "")],
    ["Reports", (label) => whole(label.reports) + (label.all_counted ? "" : "+"), "number"],
    [
      "Outcome",
      (label) => [
        h(label.outcome === "outside" ? "strong" : "span", OUTCOMES[label.outcome]),
        label.conflicts.slice(0, MOST_NOTICES).map((conflict) => h("p.small", conflictText(conflict))),
      ],
    ],
  ];
  const shown = [...labels.filter(needsALook), ...labels.filter((label) => !needsALook(label))].slice(0, MOST_ROWS);
  return [
    table(
      columns,
      shown.sort((one, other) => one.start_s - other.start_s),
    ),
    labels.length > MOST_ROWS &&
      h("p.muted", `These are ${MOST_ROWS} of ${whole(labels.length)}, with any that need a look chosen first.`),
  ];
}

/** `choose` has an action for each remedy that takes one click. */
function findings(preview, choose) {
  const { labels, better_fit: better, ignored_columns: ignored, zones } = preview;
  const conflicts = labels.filter((label) => isNew(label) && label.conflicts.length).length;
  const readAs = Object.entries(preview.columns).map(([ours, title]) => `${ours} from “${title}”`);
  const zoneText = preview.lacks_zone ? "The file names no exact time zone, so times" : "As the file says, times";
  return [
    preview.refusal &&
      notice("bad", sentence(better ? preview.refusal.replace(`. ${better.message}`, "") : preview.refusal)),
    better &&
      notice(
        "warn",
        `${better.message}. `,
        button("Move it there", () => choose.shift(better.shift_s), "quiet"),
      ),
    preview.doubts.slice(0, MOST_NOTICES).map((doubt) => notice("warn", sentence(doubt))),
    conflicts > 0 && notice("warn", `Other labels or verdicts contradict ${counted(conflicts, "new label")}.`),
    ignored.length > 0 && notice("warn", `Columns left out: ${ignored.join(", ")}.`),
    !preview.refusal && !labels.some(isNew) && notice("good", "All its labels stand already, so there is nothing to add."),
    zones.length > 0 &&
      h(
        "p",
        `${zoneText} are read in ${zones.join(", ")}. `,
        preview.lacks_zone && choose.localZone && button(`Read them in ${LOCAL_ZONE}`, choose.localZone, "quiet"),
      ),
    labelTable(labels),
    h("p.small.muted", `Read ${readAs.join(", ")}.`),
  ];
}

/** Resolves to the labels that were added, or to nothing if the user leaves. */
export function previewImport(file, logId) {
  const [zoneChoice, order] = [zoneSelect(), dateOrderSelect()];
  const shift = h("input", { type: "number", value: 0, step: "any" });
  const [cleanBetween, skipOutside, anyway] = [h("input"), h("input"), h("input")];
  const [outcome, doubted] = [h(".stack", { role: "status" }), h("span")];
  let [asked, previewed, added] = [0, null, null];

  const allowImport = () => {
    const ready = previewed && (anyway.checked || !previewed.doubts.length);
    store.disabled = !ready;
  };
  const refuse = (error) => fill(outcome, notice("bad", namingControls(error.message)));
  const setting = (control, value) => {
    control.value = value;
    return preview();
  };

  async function preview() {
    const turn = ++asked;
    const query = {
      log_id: logId,
      name: file.name,
      zone: zoneChoice.value || null,
      date_order: order.value || null,
      shift_s: shift.valueAsNumber || 0,
      clean_between: cleanBetween.checked,
      skip_outside: skipOutside.checked,
    };
    [previewed, anyway.checked] = [null, false];
    allowImport();
    fill(doubted);
    try {
      const answer = await sendFile("/labels/import/preview", file, query);
      if (turn !== asked) return;
      const choose = {
        shift: (moreS) => setting(shift, query.shift_s + moreS),
        localZone: !query.zone && LOCAL_ZONE !== "UTC" && (() => setting(zoneChoice, LOCAL_ZONE)),
      };
      fill(outcome, findings(answer, choose));
      if (!answer.refusal && answer.labels.some(isNew)) previewed = { query, doubts: answer.doubts };
      fill(doubted, previewed?.doubts.length > 0 && checkbox(CONTROLS.anyway, anyway));
      allowImport();
    } catch (error) {
      if (turn === asked) refuse(error);
    }
  }

  const importIt = async () => {
    added = await sendFile("/labels/import", file, { ...previewed.query, anyway: anyway.checked }).catch(refuse);
    if (added) dialog.close();
  };
  const store = change("Import", importIt, "primary");
  anyway.onchange = allowImport;
  const options = h(
    ".stack",
    { onchange: preview },
    h(
      ".row.fields",
      field(CONTROLS.zone, zoneChoice),
      field(CONTROLS.date_order, order),
      field("Move every time by (s)", shift),
    ),
    h(".row", checkbox("The time in between is clean", cleanBetween), checkbox(CONTROLS.skip_outside, skipOutside)),
  );
  const cancel = button("Cancel", () => dialog.close());
  const content = h(".stack", h("h2", `Preview of ${file.name}`), options, outcome, h(".row.actions", cancel, store, doubted));
  const dialog = document.body.appendChild(h("dialog.card.wide", { "aria-label": "Import preview" }, content));
  addEventListener("hashchange", () => dialog.close(), { once: true });
  fill(outcome, h("p.muted", "Reading the file…"));
  dialog.showModal();
  preview();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(added);
    };
  });
}
