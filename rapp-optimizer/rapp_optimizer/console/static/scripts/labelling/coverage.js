// How much is labelled, and what a search still needs.

import { get } from "../api.js";
import { h, region } from "../dom.js";
import { capitalised, duration, whole } from "../format.js";
import { card, facts, notice } from "../parts/widgets.js";
import { link } from "../router.js";

const ASK_AGAIN_MS = 2000;

function draw(coverage) {
  if (coverage.problem) return notice("warn", coverage.problem);
  return [
    facts({
      Bursts: whole(coverage.bursts),
      "Jammed reports": whole(coverage.jammed_reports),
      "Clean reports": whole(coverage.clean_reports),
      "Clean time": duration(coverage.clean_hours * 3600),
    }),
    Object.entries(coverage.unreadable).map(([name, cause]) => notice("warn", `Cannot count ${name}: ${cause}.`)),
    coverage.still_counting > 0 && h("p.muted", `Still counting ${whole(coverage.still_counting)} more of the logs…`),
    coverage.needs.length
      ? coverage.still_counting === 0 &&
        h(
          ".notice.warn",
          h("strong", "A search still needs"),
          coverage.needs.map((need) => h("p", capitalised(need))),
        )
      : notice("good", "That is enough for a ", h("a", { href: link("tuning") }, "search"), "."),
  ];
}

/** While the rApp is still counting, the card asks again for as long as it is on the page. */
export function coverageCard() {
  const counts = region(draw);
  counts.append(h("p.muted", "Counting…"));
  let timer;
  async function refresh() {
    const coverage = await get("/coverage").catch((error) => ({ problem: error.message }));
    counts.show(coverage);
    clearTimeout(timer);
    if (coverage.still_counting) timer = setTimeout(() => counts.isConnected && refresh(), ASK_AGAIN_MS);
  }
  return { element: card("Labelled so far", counts), refresh };
}
