// The verdicts on an event's incidents, and the form that gives one to all of them.

import { send } from "../api.js";
import { h, region } from "../dom.js";
import { counted } from "../format.js";
import { change, field } from "../parts/controls.js";
import { confirmed } from "../parts/messages.js";
import { card } from "../parts/widgets.js";
import { recall } from "../preferences.js";
import { verdictLines } from "./brief.js";

function standing(event) {
  const rest = event.verdicts.length
    ? event.unjudged > 0 && `No verdict yet on ${counted(event.unjudged, "incident")}.`
    : `A verdict labels each of the ${counted(event.incident_count, "incident")} that it has now.`;
  return [verdictLines(event), rest && h("p.small.muted", rest)];
}

/** Passes on `done`, unless the action left some incidents as they were. */
export function unlessSomeLeft({ left }, done) {
  const reasons = Object.values(left);
  if (reasons.length) throw new Error(`${done} ${counted(reasons.length, "incident")} left unchanged: ${reasons[0]}.`);
  return done;
}

/** `onChange` is called after each attempt at a verdict. */
export function verdictCard(onChange) {
  let shown;
  const [given, note] = [region(standing), h("input", { maxLength: 2000 })];
  const judge = (verdict) => async () => {
    const me = recall("author") ?? "operator";
    const isReplaced = (each) => each.verdict !== verdict || (note.value && note.value !== each.note);
    const theirs = shown.verdicts.filter((each) => each.author !== me && isReplaced(each));
    const said = verdictLines({ verdicts: theirs }).map((line) => line.textContent);
    if (theirs.length && !(await confirmed("Replace a colleague's verdict?", said.join(" "), "Replace it"))) return;
    const body = { verdict, note: note.value || null, replace: theirs.length > 0 };
    const answer = await send("PUT", `/events/${shown.id}/verdict`, body).finally(onChange);
    note.value = "";
    return unlessSomeLeft(answer, `${counted(answer.changed, "incident")} ${verdict}.`);
  };
  const actions = h(".row", change("Confirm all", judge("confirmed"), "primary"), change("Reject all", judge("rejected")));
  const element = card("Verdict", given, field("Note", note), actions);
  return {
    element,
    show(event) {
      given.show((shown = event));
      element.hidden = !event.incident_count;
    },
  };
}
