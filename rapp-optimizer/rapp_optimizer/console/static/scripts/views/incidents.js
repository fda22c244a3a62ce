// Every incident, newest first, a page at a time.

import { get } from "../api.js";
import { cellOptions } from "../cell_names.js";
import { h, region } from "../dom.js";
import { fleet } from "../fleet.js";
import { capitalised, dateTime } from "../format.js";
import { reviewQueue } from "../labelling/review_queue.js";
import { badge } from "../parts/badges.js";
import { cellLabel } from "../parts/cell_label.js";
import { select } from "../parts/controls.js";
import { incidentLink, lengthOf, stateBadge } from "../parts/incident_list.js";
import { empty, inZone, table } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link } from "../router.js";

const PAGE = 50;

export async function incidents({ cell, offset: given }, signal) {
  const offset = Number(given ?? 0);
  const columns = [
    [inZone("Onset"), (incident) => h("a", { href: incidentLink(incident) }, dateTime(incident.onset_s)), "time"],
    ["Cell", (incident) => cellLabel(incident.cell, incident.details)],
    ["Why it opened", (incident) => capitalised(incident.reason)],
    ["Length", lengthOf, "number"],
    ["State", stateBadge],
    ["Verdict", (incident) => (incident.verdict ? badge(incident.verdict) : h("span.muted", "Not reviewed"))],
  ];
  const list = region(
    (found) => [
      found.length
        ? table(columns, found.slice(0, PAGE))
        : empty(offset > 0 ? "There is no older incident." : "No incident so far. One appears here as a cell is jammed."),
      (offset > 0 || found.length > PAGE) &&
        h(
          ".row",
          offset > 0 && h("a", { href: link("incidents", { cell, offset: Math.max(offset - PAGE, 0) }) }, "Newer"),
          found.length > PAGE && h("a", { href: link("incidents", { cell, offset: offset + PAGE }) }, "Older"),
        ),
    ],
    "section.card",
  );
  await poll(signal, 2000, async () => list.show(await get("/incidents", { cell, offset, limit: PAGE + 1 })));
  const onchange = (event) => (location.hash = link("incidents", { cell: event.target.value || null }));
  const picker = select([["", "Every cell"], ...cellOptions([...fleet.byId.keys()].concat(cell ?? []))], {
    value: cell ?? "",
    onchange,
    "aria-label": "Cell",
  });
  return [h(".row", h("h1", "Incidents"), picker), list, await reviewQueue(cell, signal)];
}
