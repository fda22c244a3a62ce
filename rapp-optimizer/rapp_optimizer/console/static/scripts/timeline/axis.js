// Where a time lies across a timeline, and its ticks.

import { h } from "../dom.js";
import { momentsOf, offsetIfRepeated, wallTime, zoneOffsetS } from "../format.js";

const DAY_S = 86_400;
const STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, DAY_S];
const MONTH_S = 30.44 * DAY_S;
const STEPS_IN_MONTHS = [1, 2, 3, 6, 12];
const MOST_TICKS = 9;
const EDGE = 0.025;
const LEAST_GAP_PX = 10;

export const shareOf = (timeline, timeS) => (timeS - timeline.start_s) / (timeline.end_s - timeline.start_s);

/** Puts an element over a stretch of time. */
export function place(element, timeline, startS, endS = startS) {
  element.style.left = `${100 * shareOf(timeline, startS)}%`;
  if (endS > startS) element.style.width = `${100 * (shareOf(timeline, endS) - shareOf(timeline, startS))}%`;
  return element;
}

const isInside = (timeline, timeS) => Math.abs(shareOf(timeline, timeS) - 0.5) < 0.5 - EDGE;

function firstsOfMonths(timeline, months) {
  const [year, month] = wallTime(timeline.start_s).split("-").map(Number);
  const firstOf = (index) => new Date(Date.UTC(year, (Math.ceil(month / months) + index) * months)).toISOString();
  return Array.from({ length: MOST_TICKS + 1 }, (_, index) => momentsOf(firstOf(index).slice(0, 19)).slice(0, 1))
    .flat()
    .filter((timeS) => isInside(timeline, timeS));
}

/** Round times on the zone's clocks, on both sides of a change to or from summer time. */
export function ticksOf(timeline) {
  const leastS = (timeline.end_s - timeline.start_s) / MOST_TICKS;
  const months = leastS > MONTH_S / 3 && STEPS_IN_MONTHS.find((step) => step * MONTH_S >= leastS);
  if (months) return { stepS: months * MONTH_S, timesS: firstsOfMonths(timeline, months) };
  const stepS = STEPS_S.find((step) => step >= leastS) ?? Math.ceil(leastS / DAY_S) * DAY_S;
  const everyStep = (firstS) => Array.from({ length: MOST_TICKS + 1 }, (_, index) => firstS + index * stepS);
  const roundAt = (offsetS) =>
    everyStep(Math.ceil((timeline.start_s + offsetS) / stepS) * stepS - offsetS).filter(
      (timeS) => zoneOffsetS(timeS) === offsetS && isInside(timeline, timeS),
    );
  const offsetsS = new Set(everyStep(timeline.start_s).map(zoneOffsetS));
  return { stepS, timesS: [...offsetsS].flatMap(roundAt).sort((a, b) => a - b) };
}

/** Hides the labels that stick out of the axis, and shows every second or third if they would touch. */
function thinOut(element) {
  const { left, right } = element.getBoundingClientRect();
  const labels = [...element.children].map((label) => ({ label, box: label.getBoundingClientRect() }));
  const inside = labels.filter(({ box }) => box.left >= left && box.right <= right);
  const isClear = ({ box }, index, all) => !index || box.left - all[index - 1].box.right >= LEAST_GAP_PX;
  const thinned = inside.map((_, skipped) => inside.filter((_, index) => index % (skipped + 1) === 0));
  const shown = thinned.find((some) => some.every(isClear)) ?? [];
  for (const each of labels) each.label.style.visibility = shown.includes(each) ? "" : "hidden";
}

const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) target.isConnected ? thinOut(target) : widths.unobserve(target);
});

export function axis(timeline) {
  const { stepS, timesS } = ticksOf(timeline);
  function label(timeS) {
    const [date, time] = wallTime(timeS).split("T");
    if (stepS >= MONTH_S && date.endsWith("-01")) return date.slice(0, 7);
    if (stepS >= DAY_S || (stepS >= 60 && time === "00:00:00")) return date;
    return (stepS < 60 ? time : time.slice(0, 5)) + offsetIfRepeated(timeS);
  }
  const element = h(
    ".axis",
    timesS.map((timeS) => place(h("time", label(timeS)), timeline, timeS)),
  );
  widths.observe(element);
  return element;
}
