// What operators call a cell. One that has no name goes by its id.

import { fleet } from "./fleet.js";
import { counted } from "./format.js";

const IN_ORDER = new Intl.Collator("en", { numeric: true });

/** The fleet has the details of listed cells only. An incident brings its own, which the functions below take. */
export const detailsOf = (cell) => fleet.byId.get(cell)?.details;
export const nameOf = (cell, details = detailsOf(cell)) => details?.name || cell;

/** What the name leaves out: the site, and the id. */
export function siteAndId(cell, details = detailsOf(cell)) {
  return [details?.site, details?.name && cell].filter(Boolean).join(" · ");
}

export function fullName(cell, details = detailsOf(cell)) {
  return [nameOf(cell, details), siteAndId(cell, details)].filter(Boolean).join(" · ");
}

export function isSought(text, cell, details = detailsOf(cell)) {
  const known = fullName(cell, details).toLowerCase();
  return text
    .toLowerCase()
    .split(/\s+/)
    .every((word) => known.includes(word));
}

/** For a picker: [id, text], in the order of the texts. */
export function cellOptions(cells = fleet.byId.keys()) {
  return [...new Set(cells)].map((cell) => [cell, fullName(cell)]).sort(([, a], [, b]) => IN_ORDER.compare(a, b));
}

export function scopeName(cells) {
  if (!cells) return "every cell";
  return cells.length > 3 ? counted(cells.length, "cell") : cells.map((cell) => nameOf(cell)).join(", ");
}
