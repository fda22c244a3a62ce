// How a policy scores on the labels, beside the one in force.

import { h } from "../dom.js";
import { dateTime, fixed, recently, whole } from "../format.js";
import { notice, table } from "../parts/widgets.js";

const seconds = (value) => (value == null ? fixed(value) : `${fixed(value, 1)} s`);

function figureTable({ current, candidate }) {
  const figure = (heading, name, shown) => [heading, ([, figures]) => shown(figures[name]), "number"];
  return table(
    [
      ["Policy", ([name]) => name],
      figure("Bursts caught", "bursts_in_incident", whole),
      figure("False incidents", "false_incidents", whole),
      figure("Time to open", "median_time_to_incident_s", seconds),
      figure("Time to clear", "median_time_to_clear_s", seconds),
      figure("F1", "f1", (value) => fixed(value, 3)),
      figure("Recall", "recall", (value) => fixed(value, 3)),
    ],
    Object.entries({ "In force": current, Proposed: candidate }),
  );
}

export function lostBursts({ lost_bursts: bursts }) {
  const item = ({ log, cell, start_s: startS }) => h("li", `${dateTime(startS)}, cell ${cell}, in ${log}`);
  return bursts.length > 0 && h("details", h("summary", "Bursts that it loses"), h("ul", bursts.map(item)));
}

/** In full while the choice is open. Once it decides, "in force" would mean another policy, so it gets one line. */
export function scoreOf({ state, stage, score, score_outdated: isOutdated }) {
  if (!score) return isOutdated && notice("warn", "It has not been scored on the labels.");
  const card = score.scorecard;
  if (state !== "proposed" && stage !== "shadow")
    return h("p.small.muted", `As scored at ${recently(score.scored_s)}, before it decided: ${score.message}`);
  return [
    notice(card?.clearly_worse ? "bad" : !card?.bursts || card.worse.length ? "warn" : "good", score.message),
    isOutdated
      ? h("p.muted", "The labels or the policies have changed since this score. It is scored again before it decides.")
      : card && [figureTable(card), lostBursts(card)],
  ];
}
