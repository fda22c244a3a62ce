// Incidents in brief, for a side column.

import { nameOf, siteAndId } from "../cell_names.js";
import { h } from "../dom.js";
import { capitalised, duration, recently } from "../format.js";
import { link } from "../router.js";
import { badge } from "./badges.js";

export const incidentLink = (incident) => link("incident", { id: incident.id });
export const isUnacknowledged = (incident) => incident.closed_s == null && incident.acknowledged_s == null;
export const lengthOf = (incident) => incident.closed_s != null && duration(incident.closed_s - incident.onset_s);

export function stateBadge(incident) {
  if (incident.outcome) return badge(incident.outcome);
  return isUnacknowledged(incident) ? badge("unacknowledged", "Open, unacknowledged") : badge("open");
}

export function incidentList(incidents) {
  return h(
    "ul.items",
    incidents.map((incident) =>
      h(
        "li",
        h(
          ".row",
          h("a.grow", { href: incidentLink(incident) }, nameOf(incident.cell, incident.details)),
          incident.outcome && incident.verdict ? badge(incident.verdict) : stateBadge(incident),
        ),
        h("span.small.muted", siteAndId(incident.cell, incident.details)),
        h(
          "span.small.muted",
          [recently(incident.onset_s), lengthOf(incident), capitalised(incident.reason)].filter(Boolean).join(" · "),
        ),
      ),
    ),
  );
}
