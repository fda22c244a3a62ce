// The cards, tables and notices that every view is made of.

import { h } from "../dom.js";
import { zone } from "../format.js";

export const card = (title, ...content) => h("section.card", { "aria-label": title }, h("h2", title), content);
export const notice = (tone, ...content) => h(`p.notice.${tone}`, content);
export const empty = (...content) => h("p.empty", content);

/** A column's heading that names the zone, whichever that is when its table is drawn. */
export const inZone = (heading) => () => `${heading} (${zone()})`;

/** Each column is [heading, row => content, class of its cells]. */
export function table(given, rows) {
  const columns = given.map(([heading, ...rest]) => [typeof heading === "function" ? heading() : heading, ...rest]);
  const head = h(
    "tr",
    columns.map(([heading, , kind = "text"]) => h(`th.${kind}`, { scope: "col" }, heading)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      columns.map(([heading, content, kind = "text"]) => h(`td.${kind}`, { "data-heading": heading }, content(row))),
    ),
  );
  return h(".scroll", h("table.stacking", h("thead", head), h("tbody", body)));
}

export function facts(byName) {
  return h(
    "dl.facts",
    Object.entries(byName).map(([name, value]) => value && [h("dt", name), h("dd", value)]),
  );
}

export function figures(byName) {
  return h(
    "dl.figures",
    Object.entries(byName).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}
