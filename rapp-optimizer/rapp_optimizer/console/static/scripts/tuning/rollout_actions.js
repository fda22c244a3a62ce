// The buttons of a rollout: score, shadow, roll out, reject, roll back, and propose again.

import { send } from "../api.js";
import { cellOptions, scopeName } from "../cell_names.js";
import { fleet } from "../fleet.js";
import { change, select } from "../parts/controls.js";
import { confirmed } from "../parts/messages.js";
import { link } from "../router.js";

export const ENDED = ["rejected", "superseded", "rolled_back"];
export const isModel = (rollout) => "sha256" in rollout.content;

export function actionsFor(rollout, afterwards) {
  const post = (action, body) => send("POST", `/rollouts/${rollout.id}/${action}`, body);
  const act = (label, step, kind) => change(label, () => step().then(afterwards), kind);

  /** The question carries the score, and only a yes to a score that is clearly worse accepts one. */
  async function letItDecide(action, cells, body = {}) {
    const { score } = rollout.score_outdated ? await post("score") : rollout;
    const isWorse = Boolean(score?.scorecard?.clearly_worse);
    const [title, yes] = isWorse ? ["Roll out a worse policy?", "Roll out anyway"] : ["Roll out?", "Roll out"];
    const consequence = `Rollout ${rollout.id} will decide in ${scopeName(cells)}. ${score?.message ?? ""}`;
    if (await confirmed(title, consequence, yes)) await post(action, { ...body, accept_worse: isWorse });
  }

  async function rollBack() {
    const consequence = `The cells of rollout ${rollout.id} get back what they had before it.`;
    if (await confirmed("Roll back?", consequence, "Roll back")) await post("rollback");
  }

  async function proposeAgain() {
    location.hash = link("tuning", { rollout: (await post("propose-again")).id });
  }

  if (ENDED.includes(rollout.state)) return change("Propose again", proposeAgain);
  const scoreAgain = rollout.score_outdated && act("Score it", () => post("score"));
  if (rollout.state === "proposed") {
    const scope = cellOptions(rollout.cells ?? fleet.byId.keys());
    const first = select([["", "All its cells at once"], ...scope.map(([cell, name]) => [cell, `First in ${name}`])], {
      "aria-label": "Where it decides first",
    });
    const firstCells = () => (first.value ? [first.value] : null);
    return [
      scoreAgain,
      scope.length > 1 && first,
      act("Run in shadow", () => post("approve", { shadow_first: true, first_cells: firstCells() }), "primary"),
      !isModel(rollout) &&
        act("Roll out", () => letItDecide("approve", firstCells() ?? rollout.cells, { first_cells: firstCells() })),
      act("Reject", () => post("reject"), "quiet"),
    ];
  }
  const nextCells = (rollout.stage === "shadow" && rollout.first_cells) || rollout.cells;
  return [
    scoreAgain,
    rollout.state === "staged" && act("Roll out", () => letItDecide("promote", nextCells), "primary"),
    rollout.state !== "rolling_back" && act("Roll back", rollBack),
  ];
}
