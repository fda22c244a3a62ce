// The form that starts a search or a comparison.

import { send } from "../api.js";
import { cellOptions } from "../cell_names.js";
import { h } from "../dom.js";
import { fleet } from "../fleet.js";
import { change, field, numberIn, select } from "../parts/controls.js";
import { card } from "../parts/widgets.js";
import { link } from "../router.js";
import { MODEL_KINDS, TITLES } from "./comparison.js";

export function startCard() {
  const cell = select([["", "Every cell"], ...cellOptions()]);
  const recall = h("input", { type: "number", min: 0, max: 1, step: "any", value: 0.9 });
  const falseRate = h("input", { type: "number", min: 0, step: "any", value: 0.25 });
  const model = select([["", "All that are installed"], ...MODEL_KINDS.map((kind) => [kind, TITLES[kind]])]);
  const start =
    (kind, more = () => ({})) =>
    async () => {
      const request = {
        cells: cell.value ? [cell.value] : null,
        recall_floor: numberIn(recall, "Least recall"),
        ...more(),
      };
      location.hash = link("tuning", { job: (await send("POST", `/jobs/${kind}`, request)).id });
    };
  const search = start("search", () => ({ false_incidents_per_hour: numberIn(falseRate, "Most false incidents") }));
  const compare = start("compare", () => ({ models: model.value ? [model.value] : null }));
  const effect = fleet.autoApprove
    ? "This rApp approves a search's better parameters by itself."
    : "It changes nothing until you roll it out.";
  return card(
    "New job",
    h("p.small.muted", `It uses everything that is labelled. ${effect}`),
    field("Tune for", cell),
    field("Least recall on any log", recall),
    field("Most false incidents per cell-hour", falseRate),
    h(".row", change("Start a search", search, "primary")),
    MODEL_KINDS.length
      ? [field("Models to compare with the ensemble", model), h(".row", change("Compare models", compare))]
      : h("p.small.muted", 'No learned model is installed. To compare models, give the rApp the extra "ml".'),
  );
}
