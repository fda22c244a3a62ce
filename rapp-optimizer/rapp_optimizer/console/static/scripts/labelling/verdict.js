// The verdict on an incident, and the form that gives one. Several people may have it open at once.

import { send } from "../api.js";
import { h, region } from "../dom.js";
import { dateTime, duration, recently, words } from "../format.js";
import { change, field } from "../parts/controls.js";
import { confirmed } from "../parts/messages.js";
import { timeRange } from "../parts/time_fields.js";
import { card, facts, notice } from "../parts/widgets.js";
import { recall } from "../preferences.js";
import { claims } from "./storing.js";

function givenVerdict({ label, verdict, verdict_is_open_ended: isOpenEnded, closed_s: closedS, conflicts }) {
  if (!label)
    return h("p.small.muted", "A verdict labels this time for tuning. Drag across the timeline to adjust its bounds.");
  const isFollowing = isOpenEnded && closedS == null;
  const length = isFollowing ? "until the incident ends" : `for ${duration(label.end_s - label.start_s)}`;
  return [
    facts({
      [words(verdict ?? "labelled")]: `by ${label.author}, ${recently(label.created_s)}`,
      Covers: `from ${dateTime(label.start_s)} ${length}`,
      Note: label.note,
    }),
    isOpenEnded &&
      closedS != null &&
      notice("warn", "This was given while the incident was open. Give it again to cover the rest."),
    conflicts.length > 0 && notice("warn", `${claims(conflicts)} The verdict wins.`),
  ];
}

function mayReplace({ label, verdict }) {
  if (!label || label.author === (recall("author") ?? "operator")) return true;
  const theirs = `${label.author} ${verdict ?? "labelled"} this incident${label.note ? `: "${label.note}"` : "."}`;
  return confirmed("Replace a colleague's verdict?", theirs, "Replace it");
}

/** `onBounds` gets the stretch that the form holds, and `onChange` is called after each attempt at a verdict. */
export function verdictCard(path, { onBounds, onChange }, ...moreActions) {
  let shown, usualEndS;
  let [isAdjusted, isNoteTyped] = [false, false];
  const bounds = timeRange((times) => {
    isAdjusted = true;
    onBounds(...times);
  });
  const note = h("input", { maxLength: 2000, oninput: () => (isNoteTyped = true) });
  const given = region(givenVerdict);

  const judge = (verdict) => async () => {
    const seen = shown;
    const body = { verdict, seen_version: seen.label?.version ?? 0, ...(isAdjusted && bounds.get()) };
    // Moving only its start leaves a verdict free to follow an open incident.
    if (seen.closed_s == null && body.end_s === usualEndS) delete body.end_s;
    if (isNoteTyped) body.note = note.value;
    if (!(await mayReplace(seen))) return;
    let missing;
    try {
      missing = (await send("PUT", `${path}/verdict`, body)).missing_reports;
      [isAdjusted, isNoteTyped] = [false, false];
    } finally {
      await onChange();
    }
    const done = verdict === "confirmed" ? "Confirmed, and labelled as jammed." : "Rejected, and labelled as clean.";
    return missing ? `${done} But ${missing}.` : done;
  };
  const actions = [change("Confirm", judge("confirmed"), "primary"), change("Reject", judge("rejected")), moreActions];

  return {
    element: card("Verdict", given, bounds.fields, field("Note", note), h(".row", actions)),
    adjust(...times) {
      isAdjusted = true;
      bounds.set(...times);
    },
    /** What the user has typed or dragged stays. */
    show(incident, timeline) {
      const { label, closed_s: closedS } = (shown = incident);
      given.show(incident);
      if (!isNoteTyped) note.value = label?.note ?? "";
      if (isAdjusted || bounds.hasFocus()) return;
      const untilS = closedS ?? Infinity;
      const lastFlagS = timeline.flagged.findLast(([startS]) => startS < untilS)?.[1] ?? closedS ?? incident.opened_s;
      usualEndS = label && !incident.verdict_is_open_ended ? label.end_s : Math.min(lastFlagS, untilS);
      const times = [label?.start_s ?? incident.onset_s, usualEndS];
      bounds.set(...times);
      onBounds(...times);
    },
  };
}
