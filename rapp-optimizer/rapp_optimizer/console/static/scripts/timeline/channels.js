// The channels of a timeline as one Plotly figure, a panel each.

import { colour, remPx } from "../parts/plotly.js";
import { ticksOf } from "./axis.js";

const PANEL_PADDING = 0.08;
const AXIS_REM = 3;
const DENSE_INK = { reports: 0.36, summaries: 0.5 };
// A quiet cell's stray flags must not fill their panel as a jam would.
const LEAST_SCALE_OF_FLAGS = [0, 10];
const LEAST_SHOWN = 3;
const MOST_SHOWN = 4;
// What to look at where the detector saw nothing.
const TELLING = ["ul_snr", "dl_sinr", "cqi", "phr", "dl_mcs", "dl_kbps", "ul_kbps", "rsrp_count", "rsrq"];

const isDense = (timeline) => timeline.column_s > 5 * timeline.period_s;

/** Those that moved, led by the one in the incident's reason, and RSRP, which tells interference from fading. */
export function channelsToShow(timeline, incident) {
  const byName = new Map(timeline.channels.map((channel) => [channel.name, channel]));
  const bySigns = timeline.channels
    .filter((channel) => channel.signs)
    .sort((a, b) => b.signs - a.signs)
    .map(({ name }) => name);
  const lead = timeline.channels.filter(({ title }) => incident?.reason.startsWith(title)).map(({ name }) => name);
  // Over hours, stray flags on noisy channels outnumber those of a short burst, so the most telling one always shows.
  const telling = TELLING.filter((name) => bySigns.includes(name)).slice(0, 1);
  const mostMoved = [...new Set([...telling, ...bySigns])].slice(0, MOST_SHOWN);
  const moved = incident?.channels.length ? incident.channels : mostMoved;
  const chosen = new Set([...lead, ...bySigns.filter((name) => moved.includes(name)), ...moved]);
  for (const name of TELLING) if (chosen.size < LEAST_SHOWN && byName.has(name)) chosen.add(name);
  // A gNB's own metrics have no RSRP from the UE, only the power that the gNB receives.
  chosen.add(byName.has("rsrp_mean") ? "rsrp_mean" : "ul_rsrp");
  const shown = [...chosen].map((name) => byName.get(name)).filter(Boolean);
  return shown.length ? shown : timeline.channels;
}

/** The runs of columns in which `series` has values, split where reports are missing. */
function runsOf(timeline, series) {
  const longestStepS = 2.5 * Math.max(timeline.period_s, timeline.column_s);
  const runs = [];
  let lastS = -Infinity;
  timeline.time_s.forEach((timeS, column) => {
    if (series[column] == null) return;
    if (timeS - lastS > longestStepS) runs.push([]);
    runs.at(-1).push(column);
    lastS = timeS;
  });
  return runs;
}

/** `pointsOf(run)` gives the [column, value] pairs of one unbroken stroke. */
function stroke(timeline, series, pointsOf) {
  const [x, y] = [[], []];
  for (const run of runsOf(timeline, series)) {
    // A lone point would not be drawn, so each stroke lasts into its last column.
    const points = pointsOf(run);
    x.push(...points.map(([column]) => timeline.time_s[column] - timeline.start_s));
    y.push(...points.map(([, value]) => value));
    x.push(x.at(-1) + Math.max(timeline.column_s, timeline.period_s / 4), null);
    y.push(y.at(-1), null);
  }
  return { x, y, mode: "lines" };
}

function tracesOf(timeline, channel, inks) {
  const { low, high, baseline, threshold, lowest_report: lowest } = channel;
  const [othersLow, othersHigh] = lowest ? [lowest, low] : [channel.others_low, channel.others_high];
  const along = (series, run) => run.map((column) => [column, series[column]]);
  const band = stroke(timeline, othersLow, (run) => [...along(othersLow, run), ...along(othersHigh, run).reverse()]);
  const extremes = stroke(timeline, low, (run) =>
    run.flatMap((column) => [
      [column, high[column]],
      [column, low[column]],
    ]),
  );
  // A line of one pixel is many times quicker to paint than a wider one.
  const width = isDense(timeline) ? 1 : remPx() / 11;
  const dashes = (...lengths) => lengths.map((length) => `${Math.round((length * remPx()) / 11)}px`).join();
  return [
    { ...band, fill: "toself", fillcolor: inks.others, line: { color: inks.others, width } },
    { ...extremes, line: { color: inks.value, width } },
    {
      ...stroke(timeline, threshold, (run) => along(threshold, run)),
      line: { color: inks.threshold, width, dash: dashes(4, 3) },
    },
    {
      ...stroke(timeline, baseline, (run) => along(baseline, run)),
      line: { color: inks.baseline, width, dash: dashes(1.5, 2) },
    },
  ];
}

/** A threshold that is far beyond every value is left off, as it would flatten them. */
function rangeOf(channel) {
  const known = (...series) => series.flat().filter((value) => value != null);
  const values = known(channel.low, channel.high, channel.others_low, channel.others_high, channel.baseline, channel.lowest_report);
  if (channel.name === "flagged_share") values.push(...LEAST_SCALE_OF_FLAGS);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const reach = Math.max(2 * (most - least), channel.unit === "dB" ? 20 : Math.abs(most) / 2);
  const near = known(channel.threshold).filter((value) => value > least - reach && value < most + reach);
  const [bottom, top] = [Math.min(least, ...near), Math.max(most, ...near)];
  const margin = 0.08 * (top - bottom) || 1;
  return [bottom - margin, top + margin];
}

export function channelFigure(timeline, channels) {
  // With many reports to a column the line fills an area, and must not hide the others.
  const value = colour("text", isDense(timeline) ? DENSE_INK[timeline.source] : 1);
  const inks = { value, baseline: colour("accent"), threshold: colour("warn"), others: colour("muted", 0.24) };
  const grid = { gridcolor: colour("line", 0.6), zeroline: false, automargin: false };
  const tickvals = ticksOf(timeline).timesS.map((timeS) => timeS - timeline.start_s);
  const layout = {
    margin: { l: AXIS_REM * remPx(), r: 0, t: 0, b: 0 },
    showlegend: false,
    xaxis: { ...grid, type: "linear", range: [0, timeline.end_s - timeline.start_s], tickvals, showticklabels: false },
  };
  const data = channels.flatMap((channel, index) => {
    const suffix = index ? index + 1 : "";
    const domain = [index + 1 - PANEL_PADDING, index + PANEL_PADDING].map((edge) => 1 - edge / channels.length);
    layout[`yaxis${suffix}`] = { ...grid, type: "linear", domain, range: rangeOf(channel), nticks: 4, ticksuffix: " " };
    return tracesOf(timeline, channel, inks).map((trace) => ({ ...trace, yaxis: `y${suffix}` }));
  });
  return { data, layout };
}
