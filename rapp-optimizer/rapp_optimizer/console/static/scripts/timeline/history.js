// A cell's past, from an hour to a year, in which a drag zooms in.

import { get } from "../api.js";
import { nowS } from "../clock.js";
import { fill, h, redrawing } from "../dom.js";
import { counted, dateTime } from "../format.js";
import { button } from "../parts/controls.js";
import { tell } from "../parts/messages.js";
import { notice } from "../parts/widgets.js";
import { link } from "../router.js";
import { timelineChart } from "./timeline.js";

const DAY_S = 86_400;
const PRESETS = { Hour: 3600, Day: DAY_S, Week: 7 * DAY_S, Month: 30 * DAY_S, Year: 365 * DAY_S };
const SHORTEST_S = 10;

/** The card is returned at once and filled later, so that the rest of its page does not wait for the charts. */
export function historyCard(cell, signal) {
  const [about, body, toLabelling] = [h("span.muted.grow"), h("div"), h("a", "Label this time")];
  let chart, shown, ue;
  let asked = 0;
  const describe = () =>
    shown && fill(about, `${dateTime(shown.start_s)} to ${dateTime(shown.end_s)} · ${counted(shown.reports, "report")}`);

  async function show(startS, endS) {
    const turn = ++asked;
    const range = { cell, start_s: Math.max(Math.floor(startS), 0), end_s: Math.ceil(Math.max(endS, startS + SHORTEST_S)) };
    chart ??= timelineChart(signal, { onSelected: quietly(show), onUe: quietly(showUe) });
    const [drawn, timeline] = await Promise.all([chart, get("/timeline", { ...range, ue })]);
    if (turn !== asked || signal.aborted) return;
    shown = timeline;
    if (!body.contains(drawn.element)) fill(body, drawn.element);
    drawn.select();
    drawn.show(timeline);
    toLabelling.href = link("labelling", range);
    describe();
  }

  const quietly =
    (act) =>
    (...given) =>
      act(...given).catch((error) => tell(error.message, "bad"));
  function showUe(name) {
    ue = name;
    return show(shown.start_s, shown.end_s);
  }
  function zoomOut() {
    const lengthS = shown.end_s - shown.start_s;
    return show(shown.start_s - lengthS, Math.max(Math.min(shown.end_s + lengthS, nowS()), shown.end_s));
  }
  const latest = (lengthS) => () => show(nowS() - lengthS, nowS());

  latest(DAY_S)().catch((error) => fill(body, notice("bad", error.message)));
  const moves = Object.entries(PRESETS).map(([name, lengthS]) => button(name, latest(lengthS), "quiet"));
  return h(
    "section.card",
    { "aria-label": "History" },
    h(".row", h("h2", "History"), h("div", moves, button("Zoom out", () => shown && zoomOut(), "quiet"))),
    h(".row", redrawing(about, describe), h("span.small.muted", "Drag across the timeline to zoom in."), toLabelling),
    body,
  );
}
