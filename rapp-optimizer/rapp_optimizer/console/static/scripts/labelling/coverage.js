// How much is labelled, and what a search still needs.

import { get } from "../api.js";
import { h, region } from "../dom.js";
import { capitalised, duration, whole } from "../format.js";
import { card, facts, notice } from "../parts/widgets.js";
import { link } from "../router.js";

function draw(coverage) {
  if (coverage.problem) return notice("warn", coverage.problem);
  return [
    facts({
      Bursts: whole(coverage.bursts),
      "Jammed reports": whole(coverage.jammed_reports),
      "Clean reports": whole(coverage.clean_reports),
      "Clean time": duration(coverage.clean_hours * 3600),
    }),
    coverage.needs.length
      ? h(
          ".notice.warn",
          h("strong", "A search still needs"),
          coverage.needs.map((need) => h("p", capitalised(need))),
        )
      : notice("good", "That is enough for a ", h("a", { href: link("tuning") }, "search"), "."),
  ];
}

/** Counting reads every labelled report, so the view does not wait for it. */
export function coverageCard() {
  const counts = region(draw);
  counts.append(h("p.muted", "Counting…"));
  return {
    element: card("Labelled so far", counts),
    refresh: async () => counts.show(await get("/coverage").catch((error) => ({ problem: error.message }))),
  };
}
