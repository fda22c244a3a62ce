// The policies that were written, and what each changed.

import { scopeName } from "../cell_names.js";
import { h } from "../dom.js";
import { recently, zone } from "../format.js";
import { badge } from "../parts/badges.js";
import { empty, table } from "../parts/widgets.js";

const HASH_DIGITS_SHOWN = 12;

export function differencesInBrief(differences) {
  const shown = (value) => String(value ?? "none").slice(0, HASH_DIGITS_SHOWN);
  const changes = Object.entries(differences).map(([name, { before, after }], index) => [
    index > 0 && ", ",
    h("span.time", h("code", name === "sha256" ? "model" : name), ` ${shown(before)} → `, h("strong", shown(after))),
  ]);
  return changes.length ? changes : h("span.muted", "No change");
}

function whatItDid({ action, shadow, policy }) {
  if (shadow) return policy ? "Shadow began" : "Shadow ended";
  return action === "rollback" ? "Rolled back" : policy ? "Rolled out" : "Removed";
}

function confirmation({ confirmed_s: confirmedS, latest }) {
  if (confirmedS) return badge("done", recently(confirmedS));
  return latest ? badge("pushing", "Waiting") : h("span.muted", "Replaced");
}

export function policyHistory(revisions) {
  if (!revisions.length) return empty("This rApp has pushed no policy.");
  return table(
    [
      ["Revision", (revision) => revision.revision],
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
