// The trade between recall and false incidents, as a chart.

import { h } from "../dom.js";
import { colour, loadPlotly, plotIn, remPx } from "../parts/plotly.js";

const MARKS = [
  ["Default", "default", "square-open", "muted", 1.25],
  ["Current", "current", "x-thin-open", "warn", 0.75],
  ["Candidate", "candidate", "diamond", "good", 0.9],
];

function figureOf({ trade, overall }) {
  const rem = remPx();
  const points = (scores) => ({
    x: scores.map((score) => score.false_incidents_per_hour ?? 0),
    y: scores.map((score) => score.recall),
  });
  const best = points(trade.map(({ score }) => score));
  const data = [
    {
      ...best,
      name: "Most recall",
      mode: "lines+markers",
      line: { color: colour("accent"), shape: "hv", width: rem / 8 },
      marker: { size: rem / 2 },
    },
    ...MARKS.map(([name, set, symbol, ink, size]) => {
      const marker = { symbol, color: colour(ink), size: size * rem, line: { color: colour(ink), width: rem / 8 } };
      return { ...points([overall[set]]), name, mode: "markers", marker };
    }),
  ];
  const widest = Math.max(...data.flatMap((trace) => trace.x)) || 1;
  const lowest = Math.min(0.9, ...data.flatMap((trace) => trace.y));
  const grid = { gridcolor: colour("line"), zeroline: false };
  const layout = {
    margin: { l: 4 * rem, r: rem, t: 2 * rem, b: 3 * rem },
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    xaxis: { ...grid, range: [-0.06 * widest, 1.06 * widest], title: { text: "False incidents per cell-hour" } },
    yaxis: {
      ...grid,
      range: [lowest - 0.12 * (1 - lowest), 1 + 0.08 * (1 - lowest)],
      tickformat: ".0%",
      title: { text: "Recall" },
    },
  };
  return { data, layout };
}

/** Resolves to a function that draws a search's result and returns the chart. */
export async function tradeChart(signal) {
  let shown;
  const element = h(".chart", { role: "img", "aria-label": "Recall against false incidents per cell-hour" });
  const redraw = plotIn(element, await loadPlotly(), signal, () => figureOf(shown));
  return (result) => {
    shown = result;
    redraw();
    return element;
  };
}
