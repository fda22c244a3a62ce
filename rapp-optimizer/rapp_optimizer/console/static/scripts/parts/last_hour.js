// The last hour's incidents and suspect spells, a lane for each cell, so that a pattern shows at a glance.

import { get } from "../api.js";
import { fullName, nameOf } from "../cell_names.js";
import { nowS } from "../clock.js";
import { h, region } from "../dom.js";
import { counted, recently, zone } from "../format.js";
import { link } from "../router.js";
import { axis, place } from "../timeline/axis.js";
import { incidentLink } from "./incident_list.js";
import { card, empty } from "./widgets.js";

const HOUR_S = 3600;
const STEP_S = 10;
const MOST_INCIDENTS = 1000;
const MOST_SPELLS = 1000;
const MOST_CELLS = 12;
const AROUND_A_SPELL_S = 300;

function incidentBar(incident, hour) {
  const title = `${recently(incident.onset_s)}: ${incident.reason}`;
  const bar = h("a.span.bad", { href: incidentLink(incident), tabIndex: -1, title });
  return place(bar, hour, incident.onset_s, incident.closed_s ?? hour.end_s);
}

function spellBar({ cell, start_s: startS, end_s: endS, ongoing }, hour) {
  const href = link("labelling", { cell, start_s: startS - AROUND_A_SPELL_S, end_s: endS + AROUND_A_SPELL_S });
  const bar = h("a.span.warn.slim", { href, tabIndex: -1, title: `${recently(startS)}: suspect` });
  return place(bar, hour, startS, ongoing ? hour.end_s : endS);
}

/** Cells with incidents come first, so those that were only suspect cannot crowd them out. */
const byCellOf = (incidents, spells) => [...Map.groupBy([...incidents, ...spells.toReversed()], ({ cell }) => cell)];

function draw({ hour, incidents, spells, unwatched }) {
  const byCell = byCellOf(incidents, spells);
  if (!byCell.length && !unwatched.every_cell.length) return empty("No incident or suspect cell in the last hour.");
  const bar = (item) => (item.state === "suspect" ? spellBar : incidentBar)(item, hour);
  const gap = (bounds) => place(h(".span.unknown", { title: `Not watched from ${recently(bounds[0])}` }), hour, ...bounds);
  const lane = ({ name, title = name, own = [], gaps }) =>
    h(".line", h("span.lane-name", { title }, name), h(".lane", gaps.map(gap), own.map(bar)));
  const lanes = byCell
    .slice(0, MOST_CELLS)
    .map(([cell, own]) => {
      const { details } = own[0];
      return { name: nameOf(cell, details), title: fullName(cell, details), own, gaps: unwatched.cells[cell] };
    })
    .sort((a, b) => a.name.localeCompare(b.name));
  if (!lanes.length) lanes.push({ name: "Any cell", gaps: unwatched.every_cell });
  return [
    !byCell.length && h("p.muted", "No incident or suspect cell in the time that was watched."),
    h(".timeline.roomy", lanes.map(lane), h(".line", h("span.small.muted", zone()), axis(hour))),
    lanes.some(({ gaps }) => gaps.length) && h("p.small.muted", "Hatched time was not watched."),
    spells.length > 0 && h("p.small.muted", "Thin bars are suspect spells. Click one to look at it and label it."),
    spells.length === MOST_SPELLS && h("p.small.muted", `Only the first ${counted(MOST_SPELLS, "spell")} are drawn.`),
    byCell.length > MOST_CELLS &&
      h("p.small.muted", `These are the ${counted(MOST_CELLS, "cell")} that were hit last.`),
  ];
}

export function lastHourCard() {
  const lanes = region(draw);
  async function refresh() {
    const endS = Math.ceil(nowS() / STEP_S) * STEP_S;
    const hour = { start_s: endS - HOUR_S, end_s: endS };
    const [incidents, spells] = await Promise.all([
      get("/incidents", { ...hour, limit: MOST_INCIDENTS }),
      get("/cells/history", { ...hour, state: "suspect", limit: MOST_SPELLS }),
    ]);
    // Time that the list does not reach back to must not look quiet.
    if (incidents.length === MOST_INCIDENTS) hour.start_s = Math.max(hour.start_s, incidents.at(-1).onset_s);
    const standing = incidents.filter(({ verdict }) => verdict !== "rejected");
    const cells = byCellOf(standing, spells).map(([cell]) => cell);
    const unwatched = await get("/unwatched", { ...hour, cell: cells.slice(0, MOST_CELLS) });
    lanes.show({ hour, spells, incidents: standing, unwatched });
  }
  return { element: card("Jamming in the last hour", lanes), refresh };
}
