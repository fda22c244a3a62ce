// The names and places of all cells, also of those that have yet to connect.

import { get } from "../api.js";
import { importCard } from "../cell/import.js";
import { coordinatesOf } from "../cell/place.js";
import { isSought, nameOf } from "../cell_names.js";
import { h, region } from "../dom.js";
import { fleet } from "../fleet.js";
import { whole } from "../format.js";
import { badge } from "../parts/badges.js";
import { cellSearch } from "../parts/controls.js";
import { empty, table } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link } from "../router.js";

const MOST_SHOWN = 100;
const COLUMNS = [
  ["Cell", ({ cell }) => h("a", { href: link("cell", { id: cell }) }, cell)],
  ["Name", ({ name }) => name],
  ["Site", ({ site }) => site],
  ["Coordinates", coordinatesOf, "time"],
  ["Neighbours", ({ neighbours }) => neighbours],
  ["", ({ isListed }) => !isListed && badge("unlisted", "Not listed")],
];

function listOf({ rows, total }) {
  if (!total) return empty("No cell to show.");
  return [
    table(COLUMNS, rows),
    total > MOST_SHOWN && h("p.muted", `These are the first ${MOST_SHOWN} of ${whole(total)}. Search for the others.`),
  ];
}

export async function cellDetails(_, signal) {
  let described = new Map();
  const [list, search] = [region(listOf, "section.card"), cellSearch(draw)];

  function rowOf(cell) {
    const details = described.get(cell);
    const neighbours = details?.neighbours.map((each) => nameOf(each, described.get(each))).join("; ");
    return { ...details, cell, neighbours, isListed: fleet.byId.has(cell) };
  }

  function draw() {
    // Those that no xApp has come first, since they may be slips.
    const cells = [...new Set([...described.keys(), ...fleet.byId.keys()])]
      .filter((cell) => isSought(search.value, cell, described.get(cell)))
      .sort()
      .sort((a, b) => fleet.byId.has(a) - fleet.byId.has(b));
    list.show({ rows: cells.slice(0, MOST_SHOWN).map(rowOf), total: cells.length });
  }

  const refresh = await poll(signal, 5000, async () => {
    described = new Map((await get("/cell-details")).map((details) => [details.cell, details]));
    draw();
  });
  return [h(".row", h("h1", "Names and places"), search), h(".split.side-first", importCard(refresh), list)];
}
