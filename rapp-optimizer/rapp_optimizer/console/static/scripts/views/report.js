// The report on a period: the page that the API renders, shown in place, and its downloads.

import { download, getText } from "../api.js";
import { detailsOf } from "../cell_names.js";
import { nowS } from "../clock.js";
import { fill, h } from "../dom.js";
import { wallTime, words, zone } from "../format.js";
import { cellLabel } from "../parts/cell_label.js";
import { button } from "../parts/controls.js";
import { timeRange } from "../parts/time_fields.js";
import { link } from "../router.js";

const DAY_S = 86_400;
const PRESETS = { "Last hour": 3600, "24 hours": DAY_S, "7 days": 7 * DAY_S, "30 days": 30 * DAY_S };

/** The report knows cells by their ids alone. */
function nameCellsIn(article) {
  for (const table of article.querySelectorAll("table")) {
    const column = [...table.tHead.rows[0].cells].findIndex((heading) => heading.textContent === "Cell");
    const entries = column < 0 ? [] : [...table.tBodies[0].rows].map((row) => row.cells[column]);
    for (const entry of entries) if (detailsOf(entry.textContent)) fill(entry, cellLabel(entry.textContent));
  }
  return article;
}

export async function report(parameters) {
  const endS = Number(parameters.end_s ?? Math.ceil(nowS()));
  const period = { start_s: Number(parameters.start_s ?? endS - DAY_S), end_s: endS };
  const query = { ...period, zone: zone() };
  const page = new DOMParser().parseFromString(
    await getText("/period-report", { ...query, format: "html" }),
    "text/html",
  );

  const bounds = timeRange();
  bounds.set(period.start_s, period.end_s);
  const go = (range) => void (location.hash = link("report", range));
  const presets = Object.entries(PRESETS).map(([name, seconds]) =>
    button(name, () => go({ start_s: Math.ceil(nowS()) - seconds }), "quiet"),
  );
  const stem = `jamwatch-${wallTime(period.start_s).slice(0, 10)}`;
  const downloads = [
    button("HTML", () => download(`${stem}.html`, "/period-report", { ...query, format: "html" })),
    ["cells", "incidents", "policy_changes"].map((table) =>
      button(`${words(table)} (CSV)`, () =>
        download(`${stem}-${table}.csv`, "/period-report", { ...query, format: "csv", table }),
      ),
    ),
  ];
  return [
    h(".row", h("h1", "Report"), h("span.muted", "Download"), downloads),
    h(
      ".card.row.fields",
      bounds.fields,
      button("Show", () => go(bounds.get()), "primary"),
      presets,
    ),
    nameCellsIn(page.querySelector("article")),
  ];
}
