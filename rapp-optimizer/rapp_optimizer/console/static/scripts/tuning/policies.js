// The policies that were written, and what each changed.

import { scopeName } from "../cell_names.js";
import { h } from "../dom.js";
import { recently, zone } from "../format.js";
import { badge } from "../parts/badges.js";
import { empty, table } from "../parts/widgets.js";
import { link } from "../router.js";

const HASH_DIGITS_SHOWN = 12;

const shown = (value) => String(value ?? "none").slice(0, HASH_DIGITS_SHOWN);
const titleOf = (name) => (name === "sha256" ? "model" : name);

/** The values that the differences lead to, as text. */
export function valuesInBrief(differences) {
  return Object.entries(differences)
    .map(([name, { after }]) => `${titleOf(name)} ${shown(after)}`)
    .join(", ");
}

export function differencesInBrief(differences) {
  const changes = Object.entries(differences).map(([name, { before, after }], index) => [
    index > 0 && ", ",
    h("span.time", h("code", titleOf(name)), ` ${shown(before)} → `, h("strong", shown(after))),
  ]);
  return changes.length ? changes : h("span.muted", "No change");
}

function whatItDid({ action, shadow, policy, source_rollout_id: source }) {
  if (shadow) return policy ? "Shadow began" : "Shadow ended";
  if (action === "rollback") return policy ? `Back to rollout ${source}` : "Rolled back";
  return policy ? "Rolled out" : "Removed";
}

function confirmation({ confirmed_s: confirmedS, latest }) {
  if (!latest) return h("span.muted", confirmedS ? `${recently(confirmedS)}, since replaced` : "Replaced");
  return confirmedS ? badge("done", recently(confirmedS)) : badge("pushing", "Waiting");
}

export function policyHistory(revisions) {
  if (!revisions.length) return empty("This rApp has pushed no policy.");
  return table(
    [
      ["Revision", (revision) => revision.revision],
      ["Rollout", ({ rollout_id: id }) => h("a", { href: link("tuning", { rollout: id }) }, id)],
      [`Time (${zone()})`, (revision) => recently(revision.created_s), "time"],
      ["Step", whatItDid, "time"],
      ["Cells", (revision) => scopeName(revision.cells)],
      ["Changes", (revision) => differencesInBrief(revision.differences)],
      ["Author", (revision) => revision.author],
      ["Confirmed", confirmation],
    ],
    revisions,
  );
}
