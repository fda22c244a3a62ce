// A cell's timeline: lanes and channels on one time axis, across which the user can drag to select.

import { fill, h, keepingFocus, redrawing } from "../dom.js";
import { capitalised, dateOf, dateTime, words, zone } from "../format.js";
import { checkbox, select } from "../parts/controls.js";
import { loadPlotly, plotIn } from "../parts/plotly.js";
import { empty, notice } from "../parts/widgets.js";
import { axis, place, shareOf } from "./axis.js";
import { channelFigure, channelsToShow } from "./channels.js";
import { cellLanes, gapsOf, ueLanes, voteLanes } from "./lanes.js";
import { columnAt, timeIn, valuesIn } from "./reading.js";

const LEAST_DRAG_PX = 3;
const ROOMY_PANELS = 5;

const WHY_SUMMARIES = {
  too_many_reports: "Zoom in for each UE's reports, where they are kept.",
  reports_not_kept: "The reports of this time are not all kept. Zoom in on an incident for its own.",
};

function legend(timeline) {
  const lines =
    timeline.source === "reports"
      ? { value: "This UE", baseline: "Baseline", threshold: "Threshold", others: "Other UEs" }
      : { value: "Each minute's mean", others: "Down to the lowest report" };
  const bars = { shade: "Suspect", "odd.hatched": "Labelled jammed", good: "Labelled clean", unknown: "No reports" };
  if (timeline.not_kept.length) bars["not-kept"] = "Reports not kept";
  return [
    Object.entries(lines).map(([kind, text]) => h("span", h(`span.key.${kind}`), text)),
    Object.entries(bars).map(([kind, text]) => h("span", h("span.key", h(`span.span.${kind}`)), text)),
  ];
}

/**
 * Returns its `element`, `show(timeline, the incident that it is about)` and `select(startS, endS)`.
 * `onSelect` is called all through a drag, and `onSelected` at its end.
 */
export async function timelineChart(signal, { onSelect, onSelected, onUe }) {
  let timeline, incident, channels, dragFrom;
  let selected = [];
  const [above, names, below, notes] = [h("div"), h("div"), h("div"), h(".stack")];
  const plot = h(".plot", { role: "img", "aria-label": "The channels, each with its baseline and threshold" });
  const selection = h(".selection", { hidden: true });
  const cursor = h(".cursor", { hidden: true }, h("time"));
  const surface = h(".surface", selection, cursor);
  const everyChannel = h("input", { onchange: draw });
  const uePicker = select([], { "aria-label": "The UE to draw", onchange: () => onUe(uePicker.value) });
  const shades = h(".shades");
  const frame = h(".timeline", above, h(".panels", shades, names, plot), below, surface);
  const keys = h(".row.legend.grow");
  const body = h(".stack", h(".row", keys, h(".row", uePicker, checkbox("All channels", everyChannel))), frame);
  const redrawPlot = plotIn(plot, await loadPlotly(), signal, () => channelFigure(timeline, channels));

  function draw() {
    body.hidden = !timeline.reports;
    const nothing = `No reports from ${dateTime(timeline.start_s)} to ${dateTime(timeline.end_s)} ${zone()}.`;
    const isDetailed = timeline.source === "reports";
    const source = `Drawn from a summary of each minute. ${WHY_SUMMARIES[timeline.summary_reason] ?? ""}`;
    fill(
      notes,
      timeline.warnings.map((warning) => notice("warn", warning)),
      body.hidden ? empty(nothing) : !isDetailed && h("p.small.muted", source),
    );
    if (body.hidden) return;
    const chosen = everyChannel.checked ? timeline.channels : channelsToShow(timeline, incident);
    channels = [...timeline.counts.slice(0, 1), ...chosen, ...timeline.counts.slice(1)];
    fill(keys, legend(timeline));
    const date = h("span.small.muted", `${dateOf(timeline.start_s)}, ${words(zone().split("/").at(-1))}`);
    fill(
      above,
      h(".line", date, axis(timeline)),
      cellLanes(timeline),
      isDetailed && voteLanes(timeline),
      h(".heading", isDetailed ? `Channels of UE ${timeline.ue}` : "All UEs together"),
    );
    fill(
      shades,
      [["shade", timeline.suspect], ...gapsOf(timeline)].map(([kind, spans]) =>
        spans.map((span) => place(h(`.span.${kind}`), timeline, ...span)),
      ),
    );
    frame.classList.toggle("crowded", channels.length > ROOMY_PANELS);
    fill(
      names,
      channels.map(({ title, unit }) => h(".panel-name", h("strong", capitalised(title)), h("span.reading", unit))),
    );
    keepingFocus(below, () => fill(below, isDetailed && ueLanes(timeline, onUe), h(".line", h("span"), axis(timeline))));
    if (document.activeElement !== uePicker)
      fill(
        uePicker,
        timeline.ues.map(({ ue }) => h("option", { value: ue }, `UE ${ue}`)),
      );
    uePicker.value = timeline.ue;
    uePicker.hidden = !isDetailed;
    drawSelection();
    redrawPlot();
  }

  function drawSelection() {
    selection.hidden = !(timeline && selected[0] < selected[1]);
    if (!selection.hidden) place(selection, timeline, ...selected);
  }

  function timeAt(event) {
    const { left, width } = surface.getBoundingClientRect();
    const share = Math.min(Math.max((event.clientX - left) / width, 0), 1);
    return timeline.start_s + share * (timeline.end_s - timeline.start_s);
  }

  function read(timeS) {
    cursor.hidden = timeS == null;
    const column = cursor.hidden ? -1 : columnAt(timeline, timeS);
    if (!cursor.hidden) {
      const atS = timeline.first_report_s[column] ?? timeS;
      const label = place(cursor, timeline, atS).firstChild;
      label.textContent = column < 0 ? "No report" : timeIn(timeline, column);
      // It slides along the line, so that it is whole at either edge.
      label.style.translate = `${-100 * shareOf(timeline, atS)}%`;
    }
    names.querySelectorAll(".reading").forEach((reading, index) => {
      reading.textContent = cursor.hidden ? channels[index].unit : valuesIn(channels[index], column);
    });
  }

  surface.onpointerdown = (event) => {
    if (event.button) return;
    surface.setPointerCapture(event.pointerId);
    read(timeAt(event));
    dragFrom = { x: event.clientX, timeS: timeAt(event) };
  };
  surface.onpointermove = (event) => {
    read(timeAt(event));
    if (!dragFrom || Math.abs(event.clientX - dragFrom.x) < LEAST_DRAG_PX) return;
    selected = [dragFrom.timeS, timeAt(event)].sort((a, b) => a - b);
    dragFrom.hasMoved = true;
    drawSelection();
    onSelect?.(...selected);
  };
  surface.onpointerup = () => dragFrom?.hasMoved && onSelected?.(...selected);
  surface.onlostpointercapture = () => (dragFrom = null);
  // A finger covers what it points at, so its reading stays when it lifts.
  surface.onpointerleave = ({ pointerType }) => pointerType === "touch" || read(null);

  return {
    element: redrawing(h(".stack", notes, body), () => timeline && draw()),
    show(...given) {
      [timeline, incident] = given;
      draw();
    },
    select(...bounds) {
      selected = bounds;
      drawSelection();
    },
  };
}
