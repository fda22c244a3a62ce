// The silences that are running, planned or lately ended, in that order.

import { get, remove } from "../api.js";
import { detailsOf } from "../cell_names.js";
import { nowS } from "../clock.js";
import { h, region } from "../dom.js";
import { counted, dateTime, whole } from "../format.js";
import { badge } from "../parts/badges.js";
import { cellLink } from "../parts/cell_label.js";
import { change } from "../parts/controls.js";
import { card, empty, inZone, table } from "../parts/widgets.js";

const MOST_ENDED = 20;
const CELLS_AT_FIRST = 3;

function stateOf({ start_s: startS, end_s: endS }) {
  if (endS <= startS) return "cancelled";
  return endS <= nowS() ? "ended" : startS > nowS() ? "planned" : "running";
}

function scopeOf({ cells }) {
  if (!cells) return h("strong", "Every cell");
  const links = cells.map(([cell, details]) => h("div", cellLink(cell, details)));
  return cells.length > CELLS_AT_FIRST ? h("details", h("summary", counted(cells.length, "cell")), links) : links;
}

export function silenceList(afterwards) {
  function endButton({ id, state }) {
    const label = { running: "End now", planned: "Cancel" }[state];
    const end = async () => {
      await remove(`/silences/${encodeURIComponent(id)}`);
      await afterwards();
      return state === "running" ? "The silence has ended. What still goes on is paged." : "The silence is cancelled.";
    };
    if (!label) return null;
    const element = change(label, end, "quiet");
    element.dataset.key = `${id} ${state}`;
    return element;
  }
  const columns = [
    ["State", ({ state }) => (state === "running" ? badge("silenced", "Running") : badge(state))],
    ["Cells", scopeOf],
    [inZone("From"), (silence) => dateTime(silence.start_s), "time"],
    ["To", (silence) => silence.state !== "cancelled" && dateTime(silence.end_s), "time"],
    ["Reason", (silence) => silence.reason],
    ["Author", (silence) => silence.author],
    ["", endButton, "number"],
  ];
  const list = region(({ shown, older }) => [
    shown.length ? table(columns, shown) : empty("No silence is running or planned, and none ended in the last week."),
    older > 0 && h("p.muted", `And ${whole(older)} more that ended earlier.`),
  ]);

  async function refresh() {
    const silences = (await get("/silences")).map((silence) => ({
      ...silence,
      state: stateOf(silence),
      cells: silence.cells?.map((cell) => [cell, detailsOf(cell)]),
    }));
    const inState = (...states) => silences.filter(({ state }) => states.includes(state));
    const ended = inState("ended", "cancelled").sort((a, b) => b.end_s - a.end_s);
    const shown = [...inState("running"), ...inState("planned"), ...ended.slice(0, MOST_ENDED)];
    list.show({ shown, older: ended.length - MOST_ENDED });
  }
  return { element: card("Silences", list), refresh };
}
