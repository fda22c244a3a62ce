// Shows the view that the address names, as in #/incident?id=...

import { queryOf } from "./api.js";
import { fill, h, redrawAll } from "./dom.js";
import { zone } from "./format.js";
import { notice } from "./parts/widgets.js";

const RETRY_MS = 5000;
const TAB_OF = { cell: "cells", "cell-details": "cells", event: "events", incident: "incidents" };
const view = document.getElementById("view");
let views;
let leaving = new AbortController();

export function link(name, parameters = {}) {
  return `#/${name}?${queryOf(parameters)}`.replace(/\?$/, "");
}

/** Changes the address without drawing the view again, so that a reload or a colleague sees the same. */
export function noteAddress(name, parameters) {
  history.replaceState(null, "", link(name, parameters));
}

/** Each of `byName` takes the address's parameters and a signal that tells when it is left, and returns its content. */
export function startRouter(byName) {
  views = byName;
  addEventListener("hashchange", followAddress);
  return showView();
}

/** A picker changes the address at each arrow key, so the keyboard stays on it. */
async function followAddress() {
  const picker = document.activeElement.closest("#view select")?.ariaLabel;
  await showView();
  const same = picker && [...view.querySelectorAll("select")].find(({ ariaLabel }) => ariaLabel === picker);
  (same || view).focus({ preventScroll: true });
}

/** Calls `retry` in a while, unless the request itself was at fault. Returns what to tell the user. */
export function retryLater(error, signal, retry) {
  if (error.status < 500) return error.message;
  setTimeout(() => signal.aborted || retry(), RETRY_MS);
  return `${error.message} Trying again…`;
}

async function showView() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [path, query] = location.hash.slice(2).split("?");
  const name = Object.hasOwn(views, path) ? path : "cells";
  for (const tab of document.querySelectorAll("nav a"))
    tab.ariaCurrent = tab.hash === link(TAB_OF[name] ?? name) ? "page" : null;
  fill(view, h("p.empty", "Loading…"));
  const zoneAtFirst = zone();
  const content = await views[name](Object.fromEntries(new URLSearchParams(query)), signal).catch((error) => [
    h("h1", "This cannot be shown"),
    notice("bad", retryLater(error, signal, showView)),
  ]);
  if (signal.aborted) return;
  fill(view, h(".stack", content));
  if (zone() !== zoneAtFirst) redrawAll();
}
