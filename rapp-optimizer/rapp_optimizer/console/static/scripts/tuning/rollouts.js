// A card for each rollout: what it changes, how it scores, and what the xApps have confirmed.

import { scopeName } from "../cell_names.js";
import { h, region } from "../dom.js";
import { fleet } from "../fleet.js";
import { capitalised, counted, recently, whole } from "../format.js";
import { badge } from "../parts/badges.js";
import { notice } from "../parts/widgets.js";
import { link } from "../router.js";
import { differencesInBrief, valuesInBrief } from "./policies.js";
import { actionsFor, ENDED, isModel } from "./rollout_actions.js";
import { scoreOf } from "./score.js";

const MOST_POLICIES = 3;
const STAGES = { shadow: "in shadow", first_cells: "in its first cells", full: "in force" };

function running(rollout) {
  const names = rollout.deciding.slice(0, MOST_POLICIES).map(({ revision, rollout_id: id, differences }) => {
    if (revision == null) return isModel(rollout) ? "SEM alone" : "the cold start";
    const values = valuesInBrief(differences) || "the cold-start values";
    return `revision ${revision} (${id ? `rollout ${id}` : "not from this rApp"}: ${values})`;
  });
  const more = rollout.deciding.length - names.length;
  return [...names, ...(more ? [`${whole(more)} more`] : [])].join(" or ");
}

function progressOf(rollout) {
  const { state, stage, revision, confirmed_s: confirmedS } = rollout;
  const what = revision == null ? "the rollback" : `revision ${revision}`;
  const confirmation = confirmedS ? ` Every xApp confirmed ${what} at ${recently(confirmedS)}.` : "";
  if (state === "proposed") return "Nothing is pushed until you choose.";
  if (state === "pushing" || state === "rolling_back") return "Waiting for every xApp to confirm…";
  if (ENDED.includes(state)) return `Its cells now run ${running(rollout)}.${confirmation}`;
  return `It is ${STAGES[stage]}.${confirmation}`;
}

function shadowAgreement(rollout) {
  const shadows = fleet.cells
    .flatMap((cell) => [cell.shadow, cell.shadow_model])
    .filter((shadow) => rollout.revisions.includes(shadow?.revision));
  const sum = (name) => shadows.reduce((total, shadow) => total + shadow[name], 0);
  if (!sum("reports")) return "The shadow has seen no report yet.";
  const [extra, missed] = isModel(rollout)
    ? ["only_model_flagged", "only_sem_flagged"]
    : ["only_shadow_flagged", "only_deciding_flagged"];
  return (
    `The shadow agreed on ${((100 * sum("agreed")) / sum("reports")).toFixed(1)}% of ${counted(sum("reports"), "report")}. ` +
    `It alone flagged ${whole(sum(extra))}, and it missed ${whole(sum(missed))} of the present flags.` +
    (isModel(rollout) ? "" : ` It would have opened ${counted(sum("incidents"), "incident")}.`)
  );
}

function rolloutCard(afterwards) {
  const shadow = region((text) => text && notice("busy", text));
  const element = region(
    (rollout) => [
      h(
        ".row",
        h("h2", `Rollout ${rollout.id}`),
        h(
          "span.small.muted",
          [
            `For ${scopeName(rollout.cells)}`,
            rollout.decided_by ?? rollout.author,
            recently(rollout.decided_s ?? rollout.created_s),
          ].join(" · "),
        ),
        rollout.job_id && h("a.small", { href: link("tuning", { job: rollout.job_id }) }, `Job ${rollout.job_id}`),
        badge(rollout.state),
      ),
      ENDED.includes(rollout.state)
        ? h("p.muted", `Not in force. It proposed ${valuesInBrief(rollout.differences) || "no change"}.`)
        : [h("p", differencesInBrief(rollout.differences)), scoreOf(rollout)],
      !rollout.job_id && rollout.note !== "" && h("p.muted", rollout.note),
      [...rollout.warnings, ...rollout.waiting_for].map((text) => notice("warn", capitalised(text))),
      shadow,
      h(".row", h("span.muted.grow", { role: "status" }, progressOf(rollout)), actionsFor(rollout, afterwards)),
    ],
    "section.card",
  );
  return { element, shadow };
}

/** `show` takes rollouts in the order of their cards. One that comes twice keeps its first place. */
export function rolloutCards(afterwards) {
  const cards = new Map();
  const element = region((ids) => ids.map((id) => cards.get(id).element));
  function show(rollouts) {
    const byId = new Map(rollouts.map((rollout) => [rollout.id, rollout]));
    for (const [id, rollout] of byId) {
      if (!cards.has(id)) cards.set(id, rolloutCard(afterwards));
      const { element: card, shadow } = cards.get(id);
      card.ariaLabel = `Rollout ${id}`;
      card.show(rollout);
      shadow.show(rollout.state === "staged" && rollout.stage === "shadow" && shadowAgreement(rollout));
    }
    element.show([...byId.keys()]);
  }
  return { element, show };
}
