// Where a cell is, and how its neighbours are doing.

import { detailsOf } from "../cell_names.js";
import { h, region } from "../dom.js";
import { fleet } from "../fleet.js";
import { badge } from "../parts/badges.js";
import { cellLink } from "../parts/cell_label.js";
import { facts } from "../parts/widgets.js";

export const coordinatesOf = (details) =>
  details?.latitude_deg == null ? "" : `${details.latitude_deg}, ${details.longitude_deg}`;

function neighbourLine({ cell, details, state }) {
  return h(".row", cellLink(cell, details), state ? badge(state) : h("span.small.muted", "Not listed"));
}

function draw({ cell, details, neighbours }) {
  return facts({
    Name: details?.name || h("span.muted", "None yet"),
    Id: cell,
    Site: details?.site || null,
    Coordinates: coordinatesOf(details) || null,
    Neighbours: neighbours.length > 0 && h(".neighbours", neighbours.map(neighbourLine)),
  });
}

export function placeFacts() {
  const element = region(draw);
  const neighbour = (cell) => ({ cell, details: detailsOf(cell), state: fleet.byId.get(cell)?.state });
  return {
    element,
    show: (cell, details) => element.show({ cell, details, neighbours: (details?.neighbours ?? []).map(neighbour) }),
  };
}
