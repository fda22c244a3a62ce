// What a search found: default, current and candidate on each log, the trade, and the differences.

import { h } from "../dom.js";
import { dateTime, fixed, whole } from "../format.js";
import { notice, table } from "../parts/widgets.js";
import { link } from "../router.js";
import { lostBursts } from "./score.js";

const SETS = { default: "Default", current: "Current", candidate: "Candidate", unseen: "Candidate, unseen data" };
const MOST_LOGS = 200;
const MARGIN_S = 60;

function overallTable(overall) {
  return table(
    [
      ["Parameters", ([, name]) => name],
      ["F1", ([set]) => fixed(overall[set].f1, 3), "number"],
      ["Recall", ([set]) => fixed(overall[set].recall, 3), "number"],
      ["Precision", ([set]) => fixed(overall[set].precision, 3), "number"],
      ["Bursts caught", ([set]) => whole(overall[set].bursts_in_incident), "number"],
      ["False incidents", ([set]) => whole(overall[set].false_incidents), "number"],
    ],
    Object.entries(SETS),
  );
}

function logTable(logs) {
  const scores = (set) => (log) => [
    h("strong", fixed(log[set].f1, 3)),
    h("span.muted", ` / ${fixed(log[set].recall)} / ${log[set].false_incidents}`),
  ];
  const sets = ["default", "current", "candidate"].map((set) => [SETS[set], scores(set), "number"]);
  return table(
    [["Log", (log) => log.name], ["Bursts", (log) => whole(log.bursts), "number"], ...sets],
    logs.slice(0, MOST_LOGS),
  );
}

export function differenceTable(rows, before, after) {
  return table(
    [
      ["Parameter", ([name]) => h("code", name)],
      [before, ([, value]) => String(value ?? "none"), "number"],
      [after, ([, , value]) => h("strong", String(value ?? "none")), "number"],
    ],
    rows,
  );
}

function blockingLink({ label_id: id, log_id: log, cell, start_s: startS, end_s: endS }) {
  const href = link("labelling", { log, cell, start_s: startS - MARGIN_S, end_s: endS + MARGIN_S });
  return h("a", { href }, `Look at ${id ? `label ${id}` : "the label"}, from ${dateTime(startS)} to ${dateTime(endS)}`);
}

export function searchResult(result, trade) {
  const tone = { improved: "good", no_better: "calm", not_enough_labels: "warn" }[result.outcome];
  const hasCosts = result.missed_limits.length || result.scorecard?.worse.length || result.blocking_label;
  const verdict = notice(hasCosts ? "warn" : tone, result.message);
  if (!result.overall) return [verdict, h("a", { href: link("labelling") }, "Go to Labelling")];
  const changes = result.changes.map(({ name, current, candidate }) => [name, current, candidate]);
  return [
    verdict,
    result.blocking_label && blockingLink(result.blocking_label),
    result.scorecard && lostBursts(result.scorecard),
    h(
      ".halves",
      h(
        ".stack",
        h("h3", "On all logs"),
        overallTable(result.overall),
        changes.length > 0 && [h("h3", "Differences"), differenceTable(changes, "Current", "Candidate")],
      ),
      h(
        ".stack",
        h("h3", "Recall against false incidents"),
        trade(result),
        h("p.small.muted", "The line ignores precision and the search's other limits, so it can pass above the candidate."),
      ),
    ),
    h("h3", "Each log ", h("span.muted.small", "F1 / recall / false incidents")),
    logTable(result.logs),
    result.logs.length > MOST_LOGS && h("p.muted", `These are the first ${MOST_LOGS} of ${whole(result.logs.length)}.`),
  ];
}
