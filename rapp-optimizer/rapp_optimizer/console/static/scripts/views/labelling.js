// Labelling: choose a recording or an upload, and drag across its timeline.

import { get, remove } from "../api.js";
import { cellOptions } from "../cell_names.js";
import { fill, h } from "../dom.js";
import { fleet } from "../fleet.js";
import { counted, duration, policyName } from "../format.js";
import { coverageCard } from "../labelling/coverage.js";
import { scheduleCard, uploadCard } from "../labelling/files.js";
import { labelList } from "../labelling/label_list.js";
import { sourceOf } from "../labelling/source.js";
import { claims, storeLabel } from "../labelling/storing.js";
import { suspectList } from "../labelling/suspect_list.js";
import { button, change, checkbox, field, select } from "../parts/controls.js";
import { confirmed, tell } from "../parts/messages.js";
import { timeRange } from "../parts/time_fields.js";
import { card, empty, notice } from "../parts/widgets.js";
import { link, noteAddress } from "../router.js";
import { timelineChart } from "../timeline/timeline.js";

function pickers(source) {
  const go = (parameters) => (location.hash = link("labelling", parameters));
  const logs = [
    ["", "The recordings"],
    ...source.uploads.map((upload) => [upload.id, `${upload.name} (log ${upload.id})`]),
  ];
  const cells = cellOptions(source.cells).map(([cell, name]) => [cell, name || "(no name)"]);
  const deleteUpload = async () => {
    if (!(await confirmed("Delete this log?", "Its reports are removed, and its labels withdrawn.", "Delete the log")))
      return;
    await remove(`/logs/${source.logId}`);
    go({});
    return "The log is deleted.";
  };
  return [
    fleet.byId.has(source.cell) && h("a", { href: link("cell", { id: source.cell }) }, "Open the cell"),
    source.logId && change("Delete log", deleteUpload, "quiet"),
    select(logs, {
      value: source.logId ?? "",
      onchange: (event) => go({ log: event.target.value || null }),
      "aria-label": "Source",
    }),
    cells.length > 0 &&
      select(cells, {
        value: source.cell,
        onchange: (event) => go({ log: source.logId, cell: event.target.value }),
        "aria-label": "Cell",
      }),
  ];
}

async function workbench(source, coverage, signal) {
  const { logId, cell } = source;
  let { shown } = source;
  let ue;
  let asked = 0;
  const bounds = timeRange((times) => chart.select(...times));
  const onUe = (name) => {
    ue = name;
    show(shown).catch((error) => tell(error.message, "bad"));
  };
  const chart = await timelineChart(signal, { onSelect: bounds.set, onUe });
  const [summary, note, everyCell] = [h("span.muted.grow"), h("input", { maxLength: 2000 }), h("input")];
  const refresh = () => Promise.all([show(shown), coverage.refresh()]);
  const labels = labelList(refresh);
  // A spell is one cell's, whatever the box for every cell says.
  const spells = suspectList({ onSelect: selected, onLabel: (value, range) => addLabel(value, range, cell) });

  async function show(range) {
    const turn = ++asked;
    const [startS, endS] = [range.start_s, range.end_s].map((timeS) => Math.max(timeS, 0));
    const stretch = { log_id: logId, cell: cell || null, start_s: startS, end_s: endS };
    const [timeline, standing, withdrawn] = await Promise.all([
      get("/timeline", { log_id: logId, cell, ue, ...range }),
      get("/labels", stretch),
      get("/labels", { ...stretch, withdrawn: true }),
    ]);
    if (turn !== asked || signal.aborted) return;
    shown = range;
    chart.show(timeline);
    labels.show(standing, withdrawn);
    spells.show(timeline);
    const about = [
      duration(range.end_s - range.start_s),
      counted(timeline.reports, "report"),
      timeline.policy_revisions.map(policyName).join(", then "),
    ];
    fill(summary, about.filter(Boolean).join(" · "));
  }

  function selected(...times) {
    bounds.set(...times);
    chart.select(...times);
  }

  async function moveTo(range) {
    await show(range);
    if (!signal.aborted) noteAddress("labelling", { log: logId, cell, ...shown });
  }

  const shifted = (startShare, endShare) => () => {
    const lengthS = shown.end_s - shown.start_s;
    return moveTo({ start_s: shown.start_s + startShare * lengthS, end_s: shown.end_s + endShare * lengthS });
  };
  async function addLabel(value, range, scope) {
    const stored = await storeLabel({ ...range, label: value, log_id: logId, cell: scope || null, note: note.value });
    if (!stored) return;
    selected();
    await refresh();
    const done = `${duration(range.end_s - range.start_s)} labelled as ${value}: ${counted(stored.reports, "report")}.`;
    const missing = stored.missing_reports ? ` But ${stored.missing_reports}.` : "";
    return `${done}${missing} ${claims(stored.conflicts)}`.trim();
  }
  const label = (value) => () => addLabel(value, bounds.get(), everyCell.checked ? null : cell);
  await show(shown);

  const moves = [
    button("Earlier", shifted(-0.5, -0.5), "quiet"),
    button("Later", shifted(0.5, 0.5), "quiet"),
    button("Zoom to selection", () => moveTo(bounds.get()).then(() => selected()), "quiet"),
    button("Zoom out", shifted(-1, 1), "quiet"),
    button(logId ? "Whole log" : "Latest", async () => moveTo(await source.usualRange()), "quiet"),
  ];
  const actions = [
    change("Jammed", label("jammed"), "primary"),
    change("Clean", label("clean")),
    change("Unknown", label("unknown")),
  ];
  return {
    refresh,
    cards: [
      h(
        "section.card",
        { "aria-label": "Timeline" },
        h(".row", summary, h("div", moves)),
        h(".row.fields", bounds.fields, field("Note", note), h(".row", actions)),
        h(
          ".row",
          h(
            "span.small.muted.grow",
            "Drag across the timeline, or type the times. Time with no label counts as unknown.",
          ),
          checkbox("Label every cell", everyCell),
        ),
        chart.element,
      ),
      spells.element,
      card("Labels in this stretch", labels.element),
    ],
  };
}

export async function labelling(parameters, signal) {
  const source = await sourceOf(parameters);
  const coverage = coverageCard();
  const instead = (content) => ({ cards: h("section.card", content), refresh: coverage.refresh });
  const { cards, refresh } = source.shown
    ? await workbench(source, coverage, signal).catch((error) => instead(notice("bad", error.message)))
    : instead(empty("Nothing has been recorded yet. Upload a log to label it, or wait for an xApp's reports."));
  coverage.refresh();
  return [
    h(".row", h("h1", "Labelling"), pickers(source)),
    h(".split", h(".stack", cards), h(".stack", coverage.element, uploadCard(), scheduleCard(source.logId, refresh))),
  ];
}
