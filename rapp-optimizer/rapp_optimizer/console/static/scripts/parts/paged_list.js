// The list of incidents or of events: newest first, a page at a time, with a picker for the cell.

import { get } from "../api.js";
import { cellOptions } from "../cell_names.js";
import { h, region } from "../dom.js";
import { fleet } from "../fleet.js";
import { capitalised } from "../format.js";
import { poll } from "../polling.js";
import { link } from "../router.js";
import { select } from "./controls.js";
import { empty, table } from "./widgets.js";

const PAGE = 50;

/** The plural of `noun` names both the view and its route. */
export async function pagedList(noun, columns, { cell, offset: given }, signal) {
  const [name, offset] = [`${noun}s`, Number(given ?? 0)];
  const list = region(
    (found) => [
      found.length
        ? table(columns, found.slice(0, PAGE))
        : empty(offset > 0 ? `There is no older ${noun}.` : `No ${noun} so far. One appears here as a cell is jammed.`),
      (offset > 0 || found.length > PAGE) &&
        h(
          ".row",
          offset > 0 && h("a", { href: link(name, { cell, offset: Math.max(offset - PAGE, 0) }) }, "Newer"),
          found.length > PAGE && h("a", { href: link(name, { cell, offset: offset + PAGE }) }, "Older"),
        ),
    ],
    "section.card",
  );
  await poll(signal, 2000, async () => list.show(await get(`/${name}`, { cell, offset, limit: PAGE + 1 })));
  const onchange = (event) => (location.hash = link(name, { cell: event.target.value || null }));
  const picker = select([["", "Every cell"], ...cellOptions([...fleet.byId.keys()].concat(cell ?? []))], {
    value: cell ?? "",
    onchange,
    "aria-label": "Cell",
  });
  return [h(".row", h("h1", capitalised(name)), picker), list];
}
