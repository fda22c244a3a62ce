// The few suspect spells and borderline incidents whose labels a search would learn most from.

import { get } from "../api.js";
import { h, region } from "../dom.js";
import { fleet } from "../fleet.js";
import { dateTime, duration } from "../format.js";
import { cellLabel } from "../parts/cell_label.js";
import { card, inZone, table } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link } from "../router.js";

const KINDS = { suspect: "Suspect, and almost paged", incident: "Paged, and soon over" };
const ADVICE = "Mark when the jammer was really on, and the rest of the stretch as clean.";

function judgeLink({ cell, judge_from_s: startS, judge_until_s: endS, start_s: onsetS }) {
  return h("a", { href: link("labelling", { cell, start_s: startS, end_s: endS }) }, `Judge ${dateTime(onsetS)}`);
}

/** Nothing is shown while there is nothing to judge. */
export async function reviewQueue(cell, signal) {
  const columns = [
    [inZone("From"), judgeLink, "time"],
    ["Cell", (question) => cellLabel(question.cell, fleet.byId.get(question.cell)?.details)],
    ["What", (question) => KINDS[question.kind]],
    ["Length", (question) => duration(question.end_s - question.start_s), "number"],
  ];
  const queue = region((found) => found.length > 0 && card("Worth judging", h("p.muted", ADVICE), table(columns, found)));
  await poll(signal, 10_000, async () => queue.show(await get("/review-queue", { cell })));
  return queue;
}
