// The last hour's incidents, a lane for each cell, so that a pattern across cells or in time shows at a glance.

import { get } from "../api.js";
import { h, region } from "../dom.js";
import { counted, nowS, recently, zone } from "../format.js";
import { axis, place } from "../timeline/axis.js";
import { incidentLink } from "./incident_list.js";
import { card, empty } from "./widgets.js";

const HOUR_S = 3600;
const STEP_S = 10;
const MOST_INCIDENTS = 1000;
const MOST_CELLS = 12;

function draw({ hour, incidents }) {
  if (!incidents.length) return empty("No incident in the last hour.");
  const byCell = [...Map.groupBy(incidents, ({ cell }) => cell)];
  const bar = (incident) => {
    const target = {
      href: incidentLink(incident),
      tabIndex: -1,
      title: `${recently(incident.onset_s)}: ${incident.reason}`,
    };
    return place(h("a.span.bad", target), hour, incident.onset_s, incident.closed_s ?? hour.end_s);
  };
  const lanes = byCell
    .slice(0, MOST_CELLS)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([cell, own]) => h(".line", h("span.lane-name", cell), h(".lane", own.map(bar))));
  return [
    h(".timeline.roomy", lanes, h(".line", h("span.small.muted", zone()), axis(hour))),
    byCell.length > MOST_CELLS &&
      h("p.small.muted", `These are the ${counted(MOST_CELLS, "cell")} that were hit last.`),
  ];
}

export function lastHourCard() {
  const lanes = region(draw);
  async function refresh() {
    const endS = Math.ceil(nowS() / STEP_S) * STEP_S;
    const hour = { start_s: endS - HOUR_S, end_s: endS };
    const incidents = await get("/incidents", { ...hour, limit: MOST_INCIDENTS });
    // Time that the list does not reach back to must not look quiet.
    if (incidents.length === MOST_INCIDENTS) hour.start_s = Math.max(hour.start_s, incidents.at(-1).onset_s);
    lanes.show({ hour, incidents: incidents.filter(({ verdict }) => verdict !== "rejected") });
  }
  return { element: card("Jamming in the last hour", lanes), refresh };
}
