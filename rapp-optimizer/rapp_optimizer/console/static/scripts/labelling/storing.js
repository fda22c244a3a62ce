// Stores a label, after asking the user about what may be a slip.

import { asSentence, send } from "../api.js";
import { dateTime, duration } from "../format.js";
import { confirmed } from "../parts/messages.js";

const MOST_NAMED = 3;
const DRAFT_FIELDS = ["label", "start_s", "end_s", "cell", "ue", "log_id", "note"];

function claim({ label, start_s: startS, end_s: endS }) {
  const whose = `${label.incident_id ? "The verdict" : `Label ${label.id}`} by ${label.author}`;
  return `${whose} says ${label.label} for ${duration(endS - startS)} from ${dateTime(startS)}.`;
}

export function claims(conflicts) {
  const rest = conflicts.length > MOST_NAMED ? [`So do ${conflicts.length - MOST_NAMED} more.`] : [];
  return [...conflicts.slice(0, MOST_NAMED).map(claim), ...rest].join(" ");
}

/** What the user must agree to: the rApp's doubts, and any jam that would be hidden. */
function warningsOf({ doubts, conflicts }) {
  const hidden = conflicts.filter(({ label }) => label.label === "jammed" && !label.incident_id);
  const overridden = hidden.length ? [`${claims(hidden)} The new label would override that.`] : [];
  return [...doubts.slice(0, MOST_NAMED).map(asSentence), ...overridden];
}

const agreed = (warnings) => confirmed("Store this label anyway?", warnings.join(" "), "Store it anyway");

/** A new label, or a new version of `earlier`. Resolves to nothing if the user backs out. */
export async function storeLabel(draft, earlier) {
  const isSame = earlier && ["label", "start_s", "end_s"].every((name) => draft[name] === earlier[name]);
  const check = isSame ? null : await send("POST", "/labels/check", draft, { replacing: earlier?.id });
  const warnings = !check || check.refusal ? [] : warningsOf(check);
  if (warnings.length && !(await agreed(warnings))) return;
  const query = { anyway: warnings.length > 0, seen_version: earlier?.version };
  return earlier ? send("PUT", `/labels/${earlier.id}`, draft, query) : send("POST", "/labels", draft, query);
}

export const draftOf = (label) => Object.fromEntries(DRAFT_FIELDS.map((name) => [name, label[name]]));

/** It goes back to its old place, under the labels that were over it, so only the rApp's doubts are raised. */
export async function restoreLabel(label) {
  const { doubts } = await send("POST", "/labels/check", draftOf(label), { replacing: label.id });
  const anyway = doubts.length > 0;
  if (anyway && !(await agreed(warningsOf({ doubts, conflicts: [] })))) return;
  return send("POST", `/labels/${label.id}/restore`, {}, { anyway });
}
