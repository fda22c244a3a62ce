// One job: its progress, and then what it found.

import { send } from "../api.js";
import { scopeName } from "../cell_names.js";
import { h, region } from "../dom.js";
import { capitalised, duration, recently } from "../format.js";
import { badge } from "../parts/badges.js";
import { change } from "../parts/controls.js";
import { empty, notice } from "../parts/widgets.js";
import { link } from "../router.js";
import { comparisonResult } from "./comparison.js";
import { searchResult } from "./search.js";
import { tradeChart } from "./trade.js";

const isFinished = (job) => !["queued", "running"].includes(job.state);
export const jobName = (job) => `${job.kind === "search" ? "Search" : "Model comparison"} ${job.id}`;

/** A result is of its own time: what it calls current, or proposes, may not be what the cells run now. */
function since({ id, rollout, policyChanged }) {
  return [
    rollout &&
      h(
        ".row",
        h("a", { href: link("tuning", { job: id, rollout: rollout.id }) }, `Its proposal is rollout ${rollout.id}`),
        badge(rollout.state),
      ),
    policyChanged && h("p.muted", "The policies have changed since it ran. Here, “current” is what decided then."),
  ];
}

export async function jobCard(signal) {
  const trade = await tradeChart(signal);
  const element = region((job) => {
    if (!job)
      return empty(
        "No search has run yet. ",
        h("a", { href: link("labelling") }, "Label some jamming"),
        ", then start one.",
      );
    const about = [scopeName(job.request.cells), job.author, recently(job.created_s)];
    if (job.finished_s && job.started_s) about.push(`took ${duration(job.finished_s - job.started_s)}`);
    const head = h(".row", h("h2", jobName(job)), h("span.small.muted", `For ${about.join(" · ")}`), badge(job.state));
    if (job.state === "done" && !job.result)
      return [head, notice("calm", job.message), h("p.muted", "Its scores were old, and have been removed.")];
    if (job.state === "done")
      return [head, since(job), job.kind === "search" ? searchResult(job.result, trade) : comparisonResult(job)];
    if (isFinished(job)) return [head, job.state === "failed" && notice("bad", capitalised(job.message))];
    const doing =
      job.state === "queued"
        ? "Waiting for its turn"
        : `${capitalised(job.message || "starting")}: ${Math.round(100 * job.progress)}%`;
    const cancel = change("Cancel", () => send("POST", `/jobs/${job.id}/cancel`));
    return [
      head,
      h("progress", { value: job.progress, "aria-label": "Progress" }),
      h(".row", h("span.grow", doing), cancel),
    ];
  }, "section.card");
  element.ariaLabel = "Job";
  return { element, show: element.show };
}
