// Every cell, trouble first.

import { get } from "../api.js";
import { explanation, modeOf, silenceBadge, uesOf } from "../cell/state.js";
import { isSought, nameOf, siteAndId } from "../cell_names.js";
import { fill, h, keepingFocus, region } from "../dom.js";
import { fleet, onFleet } from "../fleet.js";
import { counted, recently, whole, zone } from "../format.js";
import { badge, toneOf } from "../parts/badges.js";
import { cellSearch } from "../parts/controls.js";
import { incidentLink, incidentList } from "../parts/incident_list.js";
import { lastHourCard } from "../parts/last_hour.js";
import { card, empty } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link } from "../router.js";

const STATES = ["jammed", "suspect", "silent", "blind", "warming_up", "idle", "clear"];
const LATEST_INCIDENTS = 8;

function addressOf({ cell, incident, state }) {
  if (incident) return incidentLink(incident);
  return state === "suspect" ? link("labelling", { cell }) : link("cell", { id: cell });
}

function summaryOf(cell) {
  return {
    id: cell.cell,
    name: nameOf(cell.cell),
    where: siteAndId(cell.cell),
    state: cell.state,
    tone: cell.model?.overruled_sem && cell.state === "clear" ? "warn" : toneOf(cell.state),
    href: addressOf(cell),
    ues: uesOf(cell),
    mode: modeOf(cell),
    why: [fleet.cutOff && `Last known at ${recently(fleet.heardS)}.`, explanation(cell)].filter(Boolean).join(" "),
    isUnacknowledged: Boolean(cell.incident && !cell.acknowledgement),
    takenBy: cell.incident && cell.acknowledgement?.author,
    silencedUntilS: cell.silenced_until_s,
  };
}

function tile({ id, name, where, state, tone, href, ues, mode, why, isUnacknowledged, takenBy, silencedUntilS }) {
  return h(
    `a.tile.${tone}`,
    { href, "data-key": id },
    h(".row", badge(state), h("span.small.muted", ues)),
    h("strong", name),
    where && h("span.small.muted", where),
    why && h("span.small", why),
    isUnacknowledged && badge("unacknowledged"),
    takenBy && h("span.small", `Acknowledged by ${takenBy}.`),
    silenceBadge(silencedUntilS),
    h("span.small.muted", mode),
  );
}

/** Of a thousand tiles, a poll touches only those that changed. */
function tileGrid() {
  const element = h(".tiles");
  let known = new Map();
  element.show = (cells) =>
    keepingFocus(element, () => {
      known = new Map(
        cells.map(summaryOf).map((summary) => {
          const key = JSON.stringify([summary, zone()]);
          return [key, known.get(key) ?? tile(summary)];
        }),
      );
      const wanted = new Set(known.values());
      for (const child of [...element.children]) if (!wanted.has(child)) child.remove();
      let next = element.firstChild;
      for (const child of wanted) {
        if (child === next) next = next.nextSibling;
        else element.insertBefore(child, next);
      }
    });
  return element;
}

function whyNoCells() {
  if (fleet.cells.length) return "No cell matches.";
  if (!fleet.xapps.length)
    return "This rApp has no xApp to watch. Set JAMWATCH_RAPP_XAPP_URLS and JAMWATCH_RAPP_XAPP_GRPC.";
  return "No xApp has reported a cell yet. The command jamwatch doctor finds the hop at which reports stop.";
}

export async function cells(_, signal) {
  let onlyState = null;
  const [grid, nothing, total] = [tileGrid(), empty(), h("span.muted.grow")];
  const search = cellSearch(draw);
  const counts = region(
    ({ byState, pressed }) =>
      (byState.unknown ? ["unknown"] : STATES).map((state) => {
        const onclick = () => {
          onlyState = state === onlyState || !STATES.includes(state) ? null : state;
          draw();
        };
        const properties = { onclick, "aria-pressed": state === pressed, "data-key": state };
        return h(
          `button.count.${toneOf(state)}${byState[state] ? "" : ".none"}`,
          properties,
          badge(state),
          h("strong", whole(byState[state] ?? 0)),
        );
      }),
    ".counts",
  );

  function draw() {
    const byState = {};
    for (const { state } of fleet.cells) byState[state] = (byState[state] ?? 0) + 1;
    const pressed = fleet.cutOff ? null : onlyState;
    counts.show({ byState, pressed });
    const shown = fleet.cells.filter(
      (cell) => (pressed ?? cell.state) === cell.state && isSought(search.value, cell.cell),
    );
    grid.show(shown);
    nothing.hidden = shown.length > 0;
    fill(nothing, whyNoCells());
    fill(
      total,
      `${counted(fleet.cells.length, "cell")}, ${counted(
        fleet.cells.reduce((sum, cell) => sum + cell.ues, 0),
        "UE",
      )}`,
    );
  }

  const latest = region((incidents) => (incidents.length ? incidentList(incidents) : empty("No incident so far.")));
  const lastHour = lastHourCard();
  await Promise.all([
    poll(signal, 2000, async () => latest.show(await get("/incidents", { limit: LATEST_INCIDENTS }))),
    poll(signal, 5000, lastHour.refresh),
  ]);
  onFleet(draw, signal);
  return [
    h(".row", h("div", h("h1", "Cells")), total, h("a", { href: link("cell-details") }, "Names and places"), search),
    counts,
    h(
      ".split",
      h(".stack", grid, nothing, lastHour.element),
      card("Latest incidents", latest, h("a", { href: link("incidents") }, "All incidents")),
    ),
  ];
}
