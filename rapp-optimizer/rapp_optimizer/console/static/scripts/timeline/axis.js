// Where a time lies across a timeline, and its ticks.

import { h } from "../dom.js";
import { wallTime, zoneOffsetS } from "../format.js";

const DAY_S = 86_400;
const STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, DAY_S];
const MOST_TICKS = 9;
const EDGE = 0.025;

export const shareOf = (timeline, timeS) => (timeS - timeline.start_s) / (timeline.end_s - timeline.start_s);

/** Puts an element over a stretch of time. */
export function place(element, timeline, startS, endS = startS) {
  element.style.left = `${100 * shareOf(timeline, startS)}%`;
  if (endS > startS) element.style.width = `${100 * (shareOf(timeline, endS) - shareOf(timeline, startS))}%`;
  return element;
}

export function ticksOf(timeline) {
  const leastS = (timeline.end_s - timeline.start_s) / MOST_TICKS;
  const stepS = STEPS_S.find((step) => step >= leastS) ?? Math.ceil(leastS / DAY_S) * DAY_S;
  const offsetS = zoneOffsetS(timeline.start_s);
  const firstS = Math.ceil((timeline.start_s + offsetS) / stepS) * stepS - offsetS;
  const all = Array.from({ length: MOST_TICKS + 1 }, (_, index) => firstS + index * stepS);
  return { stepS, timesS: all.filter((timeS) => Math.abs(shareOf(timeline, timeS) - 0.5) < 0.5 - EDGE) };
}

export function axis(timeline) {
  const { stepS, timesS } = ticksOf(timeline);
  const label = (text) =>
    stepS >= 60 && text.endsWith("00:00:00") ? text.slice(0, 10) : text.slice(11, stepS < 60 ? 19 : 16);
  return h(
    ".axis",
    timesS.map((timeS) => place(h("time", label(wallTime(timeS))), timeline, timeS)),
  );
}
