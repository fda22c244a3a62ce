// Tuning: start a job, see what it found, and roll that out.

import { get } from "../api.js";
import { h, region } from "../dom.js";
import { recently } from "../format.js";
import { badge } from "../parts/badges.js";
import { card } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link } from "../router.js";
import { isFinished, jobCard, jobName } from "../tuning/job.js";
import { policyHistory } from "../tuning/policies.js";
import { ENDED, rolloutList } from "../tuning/rollouts.js";
import { startCard } from "../tuning/start.js";

const LATEST = 8;

function jobList({ jobs, chosenId }) {
  if (!jobs.length) return h("p.muted", "None yet.");
  return h(
    "ul.items",
    jobs.map((job) =>
      h(
        "li",
        h(
          ".row",
          job.id === chosenId
            ? h("strong.grow", jobName(job))
            : h("a.grow", { href: link("tuning", { job: job.id }) }, jobName(job)),
          badge(job.state),
        ),
        h("span.small.muted", `${recently(job.created_s)} · ${job.author}`),
      ),
    ),
  );
}

export async function tuning(parameters, signal) {
  let refresh, job;
  const [jobs, policies] = [region(jobList), region(policyHistory)];
  const [rollouts, detail] = [rolloutList(() => refresh()), await jobCard(signal)];
  refresh = await poll(signal, 1000, async () => {
    const [recentJobs, recentRollouts, history] = await Promise.all([
      get("/jobs", { limit: LATEST }),
      get("/rollouts", { limit: 200 }),
      get("/policies/history", { limit: 3 * LATEST }),
    ]);
    const chosenId = parameters.job ? Number(parameters.job) : recentJobs[0]?.id;
    if (chosenId != null && !(job?.id === chosenId && isFinished(job))) job = await get(`/jobs/${chosenId}`);
    jobs.show({ jobs: recentJobs.map(({ progress, message, ...steady }) => steady), chosenId });
    const canApprove = recentRollouts.every(
      (rollout) => rollout.content.sha256 !== job?.result?.model_sha256 || ENDED.includes(rollout.state),
    );
    detail.show(job ? { ...job, canApprove } : null);
    rollouts.show(recentRollouts, history);
    policies.show(history);
  });
  return [
    h("h1", "Tuning"),
    h(
      ".split",
      h(".stack", rollouts.element, detail.element, card("Policy history", policies)),
      h(".stack", startCard(), card("Jobs", jobs)),
    ),
  ];
}
