// What the pointer is on: the nearest report of the UE that is drawn, its own time and its values.

import { dateOf, offsetIfRepeated, wallTime } from "../format.js";

/** -1 if the UE has no report near `timeS`. */
export function columnAt(timeline, timeS) {
  const { first_report_s: firstS, last_report_s: lastS } = timeline;
  let [nearest, nearestS] = [-1, Math.max(timeline.period_s, 2 * timeline.column_s)];
  firstS.forEach((fromS, column) => {
    const awayS = Math.max(fromS - timeS, timeS - lastS[column], 0);
    if (fromS != null && awayS < nearestS) [nearest, nearestS] = [column, awayS];
  });
  return nearest;
}

/** A column with several reports gives the times of its first and its last. */
export function timeIn(timeline, column) {
  const [firstS, lastS] = [timeline.first_report_s[column], timeline.last_report_s[column]];
  const fraction = (timeS) => (timeline.period_s < 0.9 ? (timeS % 1).toFixed(3).slice(1) : "");
  const exactly = (timeS) => wallTime(timeS).slice(11) + fraction(timeS) + offsetIfRepeated(timeS);
  const date = dateOf(timeline.start_s) === dateOf(timeline.end_s) ? "" : `${dateOf(firstS)} `;
  if (timeline.source === "summaries") {
    const toTheMinute = (timeS) => wallTime(timeS).slice(11, 16) + offsetIfRepeated(timeS);
    return `${date}${toTheMinute(firstS)} to ${toTheMinute(lastS + timeline.period_s)}`;
  }
  return date + [...new Set([firstS, lastS].map(exactly))].join(" to ");
}

export function valuesIn(channel, column) {
  if (channel.low[column] == null) return "no report";
  const short = (series) => series[column] != null && `${Number(series[column].toPrecision(3))}`;
  const [value, baseline, threshold] = [
    [...new Set([channel.low, channel.high].map(short))].join(" to "),
    short(channel.baseline),
    short(channel.threshold),
  ];
  const lowest = channel.lowest_report && short(channel.lowest_report);
  const others = Object.entries({ baseline, threshold, lowest }).filter(([, text]) => text);
  return [`${value} ${channel.unit}`, ...others.map((pair) => pair.join(" "))].join("\n");
}
