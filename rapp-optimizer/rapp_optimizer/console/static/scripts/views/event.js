// One event: what it is, whom it hurts and where to drive; then each cell, and the earlier events like it.

import { download, get, send } from "../api.js";
import { h, redrawing, region } from "../dom.js";
import { cellsOf, EVENT_COLUMNS, lengthOf, stateBadge, verdictBadge, verdictLines } from "../event/brief.js";
import { unlessSomeLeft, verdictCard } from "../event/verdict.js";
import { capitalised, counted, dateTime, zone } from "../format.js";
import { badge } from "../parts/badges.js";
import { cellLabel } from "../parts/cell_label.js";
import { button, change } from "../parts/controls.js";
import { card, empty, facts, notice, table } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link, noteAddress } from "../router.js";

const EVERY_MS = 4000;
const MOST_UES_NAMED = 5;
const AROUND_A_SPELL_S = 120;

/** The rApp draws these, for the evidence pack too, and escapes all text in them. */
const drawing = (html) => new DOMParser().parseFromString(html, "text/html").body.firstElementChild;

function heading(event) {
  const about = [`Began ${dateTime(event.start_s)} ${zone()}`, lengthOf(event) && `lasted ${lengthOf(event)}`];
  return [
    h(
      ".row",
      h("div", h("h1", `Event ${event.id}`)),
      stateBadge(event),
      event.verdict && verdictBadge(event),
      h("span.muted", about.filter(Boolean).join(" · ")),
    ),
    h("p.lead", `${capitalised(event.summary)}, in ${cellsOf(event)}.`),
    event.acknowledged_by.length > 0 && h("p", `Acknowledged by ${event.acknowledged_by.join(", ")}.`),
  ];
}

function whereToLook({ where, plan }) {
  return [
    plan && drawing(plan),
    facts(where),
    plan && h("p.small.muted", "This estimate has been tested only in simulation. Search the region, not the point."),
  ];
}

function evidenceLink({ cell, incident_ids: ids, on_s: onS }) {
  const around = { cell, start_s: onS[0][0] - AROUND_A_SPELL_S, end_s: onS.at(-1)[1] + AROUND_A_SPELL_S };
  return ids.length
    ? h("a", { href: link("incident", { id: ids.at(-1) }) }, ids.length > 1 ? `Latest of ${ids.length} incidents` : "Incident")
    : h("a", { href: link("labelling", around) }, "Timeline");
}

function uesOf({ ues, impact: { ues_hit: names, ues_hit_count: count } }) {
  const named = names.slice(0, MOST_UES_NAMED).join(", ") + (count > MOST_UES_NAMED ? ", …" : "");
  return [ues, h(".small.muted", { title: names.join(", ") }, named)];
}

const CELL_COLUMNS = [
  ["Rank", (cell) => cell.rank, "number"],
  ["Cell", (cell) => cellLabel(cell.cell, cell.details)],
  ["Was", (cell) => badge(cell.incident_ids.length ? "jammed" : "suspect")],
  ["Strength", (cell) => capitalised(cell.strength)],
  ["UEs hit", uesOf],
  ["Throughput lost", (cell) => capitalised(cell.loss)],
  ["Evidence", evidenceLink],
];

function earlier({ alike, count }) {
  if (!count) return empty("No earlier event looks the same.");
  const columns = [...EVENT_COLUMNS, ["Verdict", (each) => (each.verdict ? verdictLines(each) : verdictBadge(each))]];
  return [table(columns, alike), count > alike.length && h("p.small.muted", `The ${alike.length} most alike of ${count}.`)];
}

export async function event({ id }, signal) {
  const path = `/events/${encodeURIComponent(id)}`;
  let shown;
  const head = region(heading, "header.grow");
  const cautions = region((texts) => texts.map((text) => notice("warn", text)));
  const [what, where, switching, alike] = [facts, whereToLook, drawing, earlier].map((draw) => region(draw));
  const cells = region((rows) => table(CELL_COLUMNS, rows));
  const verdict = verdictCard(() => refresh());
  const take = async () => {
    const answer = await send("POST", `${path}/acknowledge`).finally(refresh);
    return unlessSomeLeft(answer, `${counted(answer.changed, "incident")} acknowledged.`);
  };
  const acknowledge = change("Acknowledge", take, "primary large");
  const saving = (route, suffix) => () => download(`jamwatch-event-${shown.id}.${suffix}`, `${path}/${route}`, { zone: zone() });
  const geojson = button("Region (GeoJSON)", saving("geojson", "geojson"));

  const refresh = await poll(signal, EVERY_MS, async () => {
    shown = await get(path, { zone: zone(), drawings: true });
    const { cells: rows, drawings, alike: others, ...brief } = shown;
    if (String(shown.id) !== id && !signal.aborted) noteAddress("event", { id: shown.id });
    head.show(brief);
    cautions.show(shown.cautions);
    what.show(shown.what);
    where.show({ where: shown.where, plan: drawings.plan });
    switching.show(drawings.timeline);
    cells.show(rows);
    alike.show({ alike: others, count: shown.alike_count });
    verdict.show(brief);
    acknowledge.hidden = !shown.unacknowledged;
    geojson.hidden = !shown.source;
  });

  const files = h(".row", button("Evidence pack (HTML)", saving("pack", "html")), geojson);
  return [
    // The drawings and the pattern are in the zone that was asked for.
    redrawing(h(".row", head, acknowledge), refresh),
    cautions,
    h(
      ".event-columns",
      card("What it is, and whom it hurts", what),
      card("Where to look", where, files),
      h(".stack", verdict.element, card("On and off", switching)),
    ),
    card("Earlier events that look the same", alike),
    card("Cells, strongest first", cells),
  ];
}
