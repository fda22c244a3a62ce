// Rollouts: approve, shadow, promote, see the xApps confirm, and roll back.

import { send } from "../api.js";
import { cellOptions, scopeName } from "../cell_names.js";
import { h, region } from "../dom.js";
import { fleet } from "../fleet.js";
import { capitalised, counted, recently, whole } from "../format.js";
import { badge } from "../parts/badges.js";
import { change, select } from "../parts/controls.js";
import { confirmed } from "../parts/messages.js";
import { notice } from "../parts/widgets.js";
import { link } from "../router.js";
import { differencesInBrief } from "./policies.js";

export const ENDED = ["rejected", "superseded", "rolled_back"];
const MOST_PROPOSALS = 3;
const STAGES = { shadow: "in shadow", first_cells: "in its first cells", full: "in force" };

const isModel = (rollout) => "sha256" in rollout.content;

function progressOf({ state, stage, confirmations }) {
  const revisions = confirmations.map(({ revision }) => revision).join(" and ");
  const confirmedS = Math.max(...confirmations.map(({ confirmed_s: timeS }) => timeS));
  const confirmation = revisions ? ` Every xApp confirmed revision ${revisions} at ${recently(confirmedS)}.` : "";
  if (state === "proposed") return "Nothing is pushed until you choose.";
  if (state === "pushing" || state === "rolling_back") return "Waiting for every xApp to confirm…";
  if (state === "rolled_back") return `Its cells have what they had before.${confirmation}`;
  return !ENDED.includes(state) && `It is ${STAGES[stage]}.${confirmation}`;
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

function actionsFor(rollout, afterwards) {
  const act = (label, action, { body = () => ({}), asking, kind } = {}) =>
    change(
      label,
      async () => {
        if (asking && !(await confirmed(`${label}?`, asking(), label))) return;
        await send("POST", `/rollouts/${rollout.id}/${action}`, body());
        await afterwards();
      },
      kind,
    );
  const deciding = (cells) => `Rollout ${rollout.id} will decide in ${scopeName(cells)}.`;
  const scope = cellOptions(rollout.cells ?? fleet.byId.keys());
  if (rollout.state === "proposed") {
    const first = select([["", "All its cells at once"], ...scope.map(([cell, name]) => [cell, `First in ${name}`])], {
      "aria-label": "Where it decides first",
    });
    const firstCells = () => (first.value ? [first.value] : null);
    return [
      scope.length > 1 && first,
      act("Run in shadow", "approve", {
        body: () => ({ shadow_first: true, first_cells: firstCells() }),
        kind: "primary",
      }),
      !isModel(rollout) &&
        act("Roll out", "approve", {
          body: () => ({ first_cells: firstCells() }),
          asking: () => deciding(firstCells() ?? rollout.cells),
        }),
      act("Reject", "reject", { kind: "quiet" }),
    ];
  }
  const nextCells = (rollout.stage === "shadow" && rollout.first_cells) || rollout.cells;
  return [
    rollout.state === "staged" && act("Roll out", "promote", { asking: () => deciding(nextCells), kind: "primary" }),
    ["pushing", "staged", "done"].includes(rollout.state) &&
      act("Roll back", "rollback", {
        asking: () => `The cells of rollout ${rollout.id} get back what they had before it.`,
      }),
  ];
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
      h("p", differencesInBrief(rollout.differences)),
      !rollout.job_id && rollout.note !== "" && h("p.muted", rollout.note),
      [...rollout.warnings, ...rollout.waiting_for].map((text) => notice("warn", capitalised(text))),
      shadow,
      h(".row", h("span.muted.grow", { role: "status" }, progressOf(rollout)), actionsFor(rollout, afterwards)),
    ],
    "section.card",
  );
  return { element, shadow };
}

/** Shows those that are in force or under way, the latest proposals, and the last that was decided. */
export function rolloutList(afterwards) {
  const cards = new Map();
  const element = region((ids) => ids.map((id) => cards.get(id).element));
  function show(rollouts, history) {
    const proposals = rollouts.filter(({ state }) => state === "proposed").slice(0, MOST_PROPOSALS);
    const last = rollouts.reduce(
      (latest, rollout) => (rollout.decided_s > (latest?.decided_s ?? 0) ? rollout : latest),
      null,
    );
    const shown = rollouts.filter(
      (rollout) => rollout === last || proposals.includes(rollout) || ![...ENDED, "proposed"].includes(rollout.state),
    );
    for (const rollout of shown) {
      if (!cards.has(rollout.id)) cards.set(rollout.id, rolloutCard(afterwards));
      const { element: card, shadow } = cards.get(rollout.id);
      const own = history.filter(
        (revision) => revision.rollout_id === rollout.id && revision.latest && revision.confirmed_s,
      );
      const written = own.filter((revision) => revision.policy);
      card.ariaLabel = `Rollout ${rollout.id}`;
      card.show({ ...rollout, confirmations: (written.length ? written : own).slice(0, 1) });
      shadow.show(rollout.state === "staged" && rollout.stage === "shadow" && shadowAgreement(rollout));
    }
    element.show(shown.map(({ id }) => id));
  }
  return { element, show };
}
