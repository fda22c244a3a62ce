// What a model comparison found: the verdict, its conditions, and each method's scores.

import { download } from "../api.js";
import { h } from "../dom.js";
import { capitalised, fixed } from "../format.js";
import { badge } from "../parts/badges.js";
import { button } from "../parts/controls.js";
import { notice, table } from "../parts/widgets.js";

export const { titles: TITLES, kinds: MODEL_KINDS } = JSON.parse(document.querySelector("meta[name=methods]").content);
const SHOWN = ["sem_cold", "sem_tuned", "ml_by_validation", "dl_by_validation"];

function conditionTable(conditions) {
  return table(
    [
      ["Condition", ({ met }) => (met ? badge("done", "Met") : badge("failed", "Not met"))],
      [
        "Finding",
        ({ finding, data_needed: needed }) => [capitalised(finding), needed && h("p.muted", capitalised(needed))],
        "prose",
      ],
    ],
    conditions,
  );
}

function scoreTable({ means }, model) {
  const methods = [...SHOWN, model].filter((method) => means[method]);
  if (!methods.length) return h("p.muted", "No log could be tested this way.");
  const metric = (name, heading) => [heading, (method) => fixed(means[method][name], 3), "number"];
  return table(
    [
      ["Method", (method) => TITLES[method]],
      metric("f1", "F1"),
      metric("recall", "Recall"),
      metric("specificity", "Specificity"),
    ],
    methods,
  );
}

export function comparisonResult({ id, result }) {
  const { verdict } = result;
  return [
    verdict.recommended ? notice("good", verdict.message) : notice("calm", "Keep SEM. Not every condition is met."),
    conditionTable(verdict.conditions),
    h(
      ".halves",
      h(".stack", h("h3", "Each log held out from training"), scoreTable(result.multi_environment, verdict.model)),
      h(".stack", h("h3", "Trained and tested within each log"), scoreTable(result.single_environment, verdict.model)),
    ),
    result.notes.map((note) => h("p.small.muted", capitalised(note))),
    h(
      ".row",
      button("Full report (HTML)", () => download(`jamwatch-comparison-${id}.html`, `/comparisons/${id}/report`)),
    ),
  ];
}
