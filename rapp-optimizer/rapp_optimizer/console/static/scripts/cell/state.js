// A cell's state in words, for its tile and its page.

import { capitalised, counted, recently, whole } from "../format.js";
import { badge } from "../parts/badges.js";

export function explanation(cell) {
  if (cell.stale) return "Its xApp does not answer.";
  if (cell.incident) return `${capitalised(cell.incident.reason)}, since ${recently(cell.incident.onset_s)}.`;
  if (cell.state === "suspect" && cell.suspicion)
    return `${capitalised(cell.suspicion.reason)}. Since ${recently(cell.suspicion.since_s)}.`;
  if (cell.state === "silent") return "Its node, subscription or feed is gone.";
  if (cell.state === "blind") return "Its reports could not show jamming.";
  if (cell.model?.overruled_sem) return "Its model has lately called clean what SEM took for jamming.";
  if (cell.model?.state === "fallback") return capitalised(cell.model.message);
  return cell.flagged_ues > 0 && "Too few flags so far for an incident.";
}

export function modeOf(cell) {
  const { model, policy_revision: revision } = cell;
  const sem = revision ? `Tuned, revision ${revision}` : "Cold start";
  const shadows = [cell.shadow, cell.shadow_model].filter(Boolean).map((shadow) => `${shadow.revision} in shadow`);
  if (model?.state === "running") return [`Learned model, revision ${model.revision}`, ...shadows].join(" · ");
  return [sem, ...(model ? [model.state === "loading" ? "model loading" : "model fell back"] : []), ...shadows].join(
    " · ",
  );
}

export function uesOf(cell) {
  return (cell.flagged_ues ? `${whole(cell.flagged_ues)} flagged of ` : "") + counted(cell.ues, "UE");
}

export const silenceBadge = (untilS) => untilS != null && badge("silenced", `Silenced until ${recently(untilS)}`);
