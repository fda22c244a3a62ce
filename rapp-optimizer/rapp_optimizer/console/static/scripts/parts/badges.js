// Every state has a word and a shape as well as a colour.

import { h } from "../dom.js";
import { words } from "../format.js";

const SVG = "http://www.w3.org/2000/svg";
const RING = "M8 1.8a6.2 6.2 0 1 0 .01 0";
const SHAPES = {
  warning: "M8 2 14.5 13.5h-13zM8 6.5v3M8 11.6v.01",
  tick: "M2.5 8.5 6.3 12.3 13.5 4",
  cross: "M3.5 3.5l9 9M12.5 3.5l-9 9",
  barred: `${RING}M3.7 12.3l8.6-8.6`,
  shutEye: "M1.8 6c3 5 9.4 5 12.4 0M8 10v3M3.8 8.7 2.3 11M12.2 8.7 13.7 11",
  clock: `${RING}M8 4.8V8l2.2 1.5`,
  question: `${RING}M6.1 6.4a1.9 1.9 0 1 1 2.9 1.6c-.6.4-1 .6-1 1.2M8 11.4v.01`,
  dash: "M3 8h10",
  ring: RING,
  bell: "M2.5 12h11L12 10V6.5a4 4 0 0 0-8 0V10zM7 14.4h2",
  mutedBell: "M2.5 12h7M12 9V6.5a4 4 0 0 0-6-3.4M4 6.5V10l-1.5 2M7 14.4h2M2 2l12 12",
  back: "M6 3 2.5 6.5 6 10M2.5 6.5H10a3.3 3.3 0 0 1 0 6.6H7",
};

const LOOKS = {
  jammed: ["bad", "warning"],
  suspect: ["warn", "question"],
  silent: ["warn", "barred"],
  blind: ["odd", "shutEye"],
  warming_up: ["busy", "clock"],
  idle: ["calm", "dash"],
  unknown: ["calm", "question"],
  clear: ["good", "tick"],
  clean: ["good", "tick"],
  open: ["bad", "warning"],
  unacknowledged: ["bad.urgent", "bell"],
  cleared: ["good", "tick"],
  unconfirmed: ["warn", "barred"],
  lost: ["warn", "barred"],
  confirmed: ["busy", "tick"],
  mixed: ["warn", "question"],
  rejected: ["calm", "cross"],
  queued: ["calm", "clock"],
  running: ["busy", "clock"],
  done: ["good", "tick"],
  failed: ["bad", "cross"],
  cancelled: ["calm", "cross"],
  proposed: ["odd", "ring"],
  pushing: ["busy", "clock"],
  staged: ["warn", "ring"],
  rolling_back: ["busy", "clock"],
  rolled_back: ["calm", "back"],
  silenced: ["odd", "mutedBell"],
  planned: ["busy", "clock"],
  ended: ["calm", "dash"],
  refusing: ["warn", "warning"],
  unlisted: ["warn", "question"],
};

const lookOf = (state) => LOOKS[state] ?? ["calm", "ring"];
export const toneOf = (state) => lookOf(state)[0];

export function badge(state, text = words(state)) {
  const [tone, shape] = lookOf(state);
  const icon = document.createElementNS(SVG, "svg");
  icon.setAttribute("viewBox", "0 0 16 16");
  icon.setAttribute("class", "icon");
  icon.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", SHAPES[shape]);
  return h(`span.badge.${tone}`, icon, text);
}
