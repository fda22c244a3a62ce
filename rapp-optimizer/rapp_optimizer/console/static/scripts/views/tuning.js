// Tuning: start a job, see what it found, and roll that out.

import { get } from "../api.js";
import { h } from "../dom.js";
import { recently } from "../format.js";
import { badge } from "../parts/badges.js";
import { card } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link } from "../router.js";
import { jobCard, jobName } from "../tuning/job.js";
import { pagedList } from "../tuning/pages.js";
import { policyHistory } from "../tuning/policies.js";
import { rolloutCards } from "../tuning/rollouts.js";
import { startCard } from "../tuning/start.js";

const PAGE = 8;
const MOST_PROPOSALS = 3;

/** `key` is the address's parameter that opens an item. */
function linksTo(key, nameOf, parameters) {
  const entry = (item) => {
    const name =
      item.id === Number(parameters[key])
        ? h("strong.grow", nameOf(item))
        : h("a.grow", { href: link("tuning", { [key]: item.id }) }, nameOf(item));
    const about = h("span.small.muted", `${recently(item.created_s)} · ${item.author}`);
    return h("li", h(".row", name, badge(item.state)), about);
  };
  return (items) => (items.length ? h("ul.items", items.map(entry)) : h("p.muted", "None yet."));
}

export async function tuning(parameters, signal) {
  let refresh, job;
  const list = (path, size, draw) => pagedList(path, size, draw, () => refresh());
  const rolloutName = ({ id }) => `Rollout ${id}`;
  const jobs = list("/jobs", PAGE, linksTo("job", jobName, parameters));
  const rollouts = list("/rollouts", PAGE, linksTo("rollout", rolloutName, parameters));
  const policies = list("/policies/history", 3 * PAGE, policyHistory);
  const [cards, detail] = [rolloutCards(() => refresh()), await jobCard(signal)];

  refresh = await poll(signal, 1000, async () => {
    const [[newestJob], newestRollouts, [newestRevision], current, chosen] = await Promise.all([
      jobs.load(),
      rollouts.load(),
      policies.load(),
      get("/rollouts", { current: true }),
      parameters.rollout && get(`/rollouts/${Number(parameters.rollout)}`),
    ]);
    const proposals = newestRollouts.filter(({ state }) => state === "proposed").slice(0, MOST_PROPOSALS);
    const shown = [chosen, ...[...proposals, ...current].sort((a, b) => b.id - a.id)].filter(Boolean);
    cards.show(shown);

    const jobId = Number(parameters.job ?? chosen?.job_id ?? newestJob?.id);
    // A result is large and never changes. Only its rollout does, when that is proposed again.
    const isProposedAgain = shown.some(({ id, job_id: from }) => from === jobId && id > job?.rollout_id);
    if (jobId && (job?.id !== jobId || !job.finished_s || isProposedAgain)) job = await get(`/jobs/${jobId}`);
    const rollout = job?.rollout_id && (await get(`/rollouts/${job.rollout_id}`));
    const policyChanged = newestRevision?.created_s > job?.started_s;
    detail.show(job ? { ...job, policyChanged, rollout: rollout && { id: rollout.id, state: rollout.state } } : null);
  });
  // What the address names comes first, or opening an older job would change nothing in sight.
  const main = parameters.job && !parameters.rollout ? [detail, cards] : [cards, detail];
  return [
    h("h1", "Tuning"),
    h(
      ".split",
      h(".stack", main.map(({ element }) => element), card("Policy history", policies.element)),
      h(".stack", startCard(), card("Jobs", jobs.element), card("All rollouts", rollouts.element)),
    ),
  ];
}
