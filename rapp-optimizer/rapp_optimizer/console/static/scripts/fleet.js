// The cells and the rApp's problems, polled once for the bar and every view.

import { get } from "./api.js";
import { nowS, settingClock } from "./clock.js";

const EVERY_MS = 1000;
const PATIENCE_MS = 10_000;
const changes = new EventTarget();

/** `cutOff` says why the last poll failed. Every cell's state is then unknown, and the rest is as at `heardS`. */
export const fleet = {
  cells: [],
  byId: new Map(),
  problems: [],
  xapps: [],
  autoApprove: false,
  cutOff: false,
  heardS: null,
};

function setCells(cells) {
  Object.assign(fleet, { cells, byId: new Map(cells.map((cell) => [cell.cell, cell])) });
}

async function refresh() {
  try {
    const [cells, { problems, xapps, auto_approve: autoApprove }] = await Promise.all([
      get("/cells", {}, PATIENCE_MS),
      settingClock(() => get("/status", {}, PATIENCE_MS)),
    ]);
    setCells(cells);
    Object.assign(fleet, { problems, xapps, autoApprove, cutOff: false, heardS: nowS() });
  } catch (error) {
    setCells(fleet.cells.map((cell) => ({ ...cell, state: "unknown" })));
    fleet.cutOff = error.status ? error.message : "The rApp does not answer.";
  }
  setTimeout(refresh, EVERY_MS);
  changes.dispatchEvent(new Event("change"));
}

export const startWatchingFleet = refresh;

/** Calls `listener` now, and after each poll. */
export function onFleet(listener, signal) {
  changes.addEventListener("change", listener, { signal });
  listener();
}
