// Every incident, newest first, a page at a time.

import { h } from "../dom.js";
import { capitalised, dateTime } from "../format.js";
import { reviewQueue } from "../labelling/review_queue.js";
import { badge } from "../parts/badges.js";
import { cellLabel } from "../parts/cell_label.js";
import { incidentLink, lengthOf, stateBadge } from "../parts/incident_list.js";
import { pagedList } from "../parts/paged_list.js";
import { inZone } from "../parts/widgets.js";

export async function incidents(parameters, signal) {
  const columns = [
    [inZone("Onset"), (incident) => h("a", { href: incidentLink(incident) }, dateTime(incident.onset_s)), "time"],
    ["Cell", (incident) => cellLabel(incident.cell, incident.details)],
    ["Why it opened", (incident) => capitalised(incident.reason)],
    ["Length", lengthOf, "number"],
    ["State", stateBadge],
    ["Verdict", (incident) => (incident.verdict ? badge(incident.verdict) : h("span.muted", "Not reviewed"))],
  ];
  return [await pagedList("incident", columns, parameters, signal), await reviewQueue(parameters.cell, signal)];
}
