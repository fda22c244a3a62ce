// The report on a period: the page that the API renders, shown in place, and its downloads.

import { download, getText } from "../api.js";
import { detailsOf } from "../cell_names.js";
import { nowS } from "../clock.js";
import { fill, h, redrawing } from "../dom.js";
import { dateOf, words, zone } from "../format.js";
import { cellLabel } from "../parts/cell_label.js";
import { button } from "../parts/controls.js";
import { tell } from "../parts/messages.js";
import { timeRange } from "../parts/time_fields.js";
import { noteAddress } from "../router.js";

const DAY_S = 86_400;
const PRESETS = { "Last hour": 3600, "24 hours": DAY_S, "7 days": 7 * DAY_S, "30 days": 30 * DAY_S, Year: 365 * DAY_S };

/** The report knows cells by their ids alone. */
function nameCellsIn(article) {
  for (const table of article.querySelectorAll("table")) {
    const column = [...table.tHead.rows[0].cells].findIndex((heading) => heading.textContent === "Cell");
    const entries = column < 0 ? [] : [...table.tBodies[0].rows].map((row) => row.cells[column]);
    for (const entry of entries) if (detailsOf(entry.textContent)) fill(entry, cellLabel(entry.textContent));
  }
  return article;
}

export async function report(parameters, signal) {
  const [bounds, sheet] = [timeRange(), h("div")];
  let shown;
  let asked = 0;

  async function draw(period) {
    const turn = ++asked;
    const page = await getText("/period-report", { ...period, zone: zone(), format: "html" });
    if (turn !== asked) return;
    fill(sheet, nameCellsIn(new DOMParser().parseFromString(page, "text/html").querySelector("article")));
    shown = period;
  }

  async function moveTo(period) {
    await draw(period);
    if (!signal.aborted) noteAddress("report", shown);
  }

  /** A file is of the period in the fields, which is shown too, so that the screen and the file agree. */
  const save = (ending, query) => async () => {
    const period = bounds.get();
    await moveTo(period);
    await download(`jamwatch-${dateOf(period.start_s)}${ending}`, "/period-report", { ...period, zone: zone(), ...query });
  };
  const latest = (lengthS) => () => {
    const endS = Math.ceil(nowS());
    bounds.set(endS - lengthS, endS);
    return moveTo(bounds.get());
  };

  const endS = Number(parameters.end_s ?? Math.ceil(nowS()));
  await draw({ start_s: Number(parameters.start_s ?? endS - DAY_S), end_s: endS });
  bounds.set(shown.start_s, shown.end_s);
  const downloads = [
    button("HTML", save(".html", { format: "html" })),
    ["cells", "incidents", "policy_changes"].map((table) =>
      button(`${words(table)} (CSV)`, save(`-${table}.csv`, { format: "csv", table })),
    ),
  ];
  return [
    h(".row", h("h1", "Report"), h("span.muted", "Download"), downloads),
    h(
      ".card.row.fields",
      bounds.fields,
      button("Show", () => moveTo(bounds.get()), "primary"),
      Object.entries(PRESETS).map(([name, lengthS]) => button(name, latest(lengthS), "quiet")),
    ),
    redrawing(sheet, () => draw(shown).catch((error) => tell(error.message, "bad"))),
  ];
}
