// Every cell, trouble first.

import { get } from "../api.js";
import { fill, h, keepingFocus, region } from "../dom.js";
import { fleet, onFleet } from "../fleet.js";
import { capitalised, counted, recently, whole } from "../format.js";
import { badge, toneOf } from "../parts/badges.js";
import { incidentLink, incidentList } from "../parts/incident_list.js";
import { lastHourCard } from "../parts/last_hour.js";
import { card, empty } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link } from "../router.js";

const STATES = ["jammed", "suspect", "silent", "blind", "warming_up", "idle", "clear"];
const LATEST_INCIDENTS = 8;

function explanation(cell) {
  if (cell.stale) return "Its xApp does not answer.";
  if (cell.incident) return `${capitalised(cell.incident.reason)}, since ${recently(cell.incident.onset_s)}.`;
  if (cell.state === "suspect" && cell.suspicion)
    return `${capitalised(cell.suspicion.reason)}. Since ${recently(cell.suspicion.since_s)}.`;
  if (cell.state === "silent") return "Its node or subscription is gone.";
  if (cell.state === "blind") return "Its reports could not show jamming.";
  if (cell.model?.overruled_sem) return "Its model has lately called clean what SEM took for jamming.";
  if (cell.model?.state === "fallback") return capitalised(cell.model.message);
  return cell.flagged_ues > 0 && "Too few flags so far for an incident.";
}

function modeOf(cell) {
  const { model, policy_revision: revision } = cell;
  const sem = revision ? `Tuned, revision ${revision}` : "Cold start";
  const shadows = [cell.shadow, cell.shadow_model].filter(Boolean).map((shadow) => `${shadow.revision} in shadow`);
  if (model?.state === "running") return [`Learned model, revision ${model.revision}`, ...shadows].join(" · ");
  return [sem, ...(model ? [model.state === "loading" ? "model loading" : "model fell back"] : []), ...shadows].join(
    " · ",
  );
}

function summaryOf(cell) {
  return {
    name: cell.cell,
    state: cell.state,
    tone: cell.model?.overruled_sem && cell.state === "clear" ? "warn" : toneOf(cell.state),
    href: cell.incident ? incidentLink(cell.incident) : link("labelling", { cell: cell.cell }),
    ues: (cell.flagged_ues ? `${whole(cell.flagged_ues)} flagged of ` : "") + counted(cell.ues, "UE"),
    mode: modeOf(cell),
    why: explanation(cell),
  };
}

function tile({ name, state, tone, href, ues, mode, why }) {
  return h(
    `a.tile.${tone}`,
    { href, "data-key": name },
    h(".row", badge(state), h("span.small.muted", ues)),
    h("strong", name),
    why && h("span.small", why),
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
          const key = JSON.stringify(summary);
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
  const search = h("input", { type: "search", placeholder: "Find a cell", "aria-label": "Find a cell", oninput: draw });
  const counts = region(
    ({ byState, pressed }) =>
      STATES.map((state) => {
        const onclick = () => {
          onlyState = state === onlyState ? null : state;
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
    counts.show({ byState, pressed: onlyState });
    const sought = search.value.trim().toLowerCase();
    const shown = fleet.cells.filter(
      (cell) => (onlyState ?? cell.state) === cell.state && cell.cell.toLowerCase().includes(sought),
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
    h(".row", h("div", h("h1", "Cells")), total, search),
    counts,
    h(
      ".split",
      h(".stack", grid, nothing, lastHour.element),
      card("Latest incidents", latest, h("a", { href: link("incidents") }, "All incidents")),
    ),
  ];
}
