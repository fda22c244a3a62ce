// An event in a few words: in a list, and on the page of one of its incidents.

import { get } from "../api.js";
import { h, region } from "../dom.js";
import { capitalised, counted, dateTime, duration } from "../format.js";
import { badge } from "../parts/badges.js";
import { inZone, notice } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link } from "../router.js";

export const eventLink = (event) => link("event", { id: event.id });
export const lengthOf = (event) => event.end_s != null && duration(event.end_s - event.start_s);

export function cellsOf({ strongest_names: names, cell_count: count }) {
  return names.join(", ") + (count > names.length ? ` and ${count - names.length} more` : "");
}

export function stateBadge(event) {
  if (event.unacknowledged) return badge("unacknowledged", "Open, unacknowledged");
  if (!event.incident_count) return badge("suspect", event.end_s == null ? "Suspect" : "Was suspect");
  return badge(event.end_s == null ? "open" : "ended");
}

export function verdictBadge({ verdict, unjudged, incident_count: count }) {
  if (!verdict) return count > 0 && h("span.muted", "Not reviewed");
  return badge(verdict, capitalised(verdict) + (unjudged ? `, ${count - unjudged} of ${count}` : ""));
}

export function verdictLines({ verdicts }) {
  return verdicts.map(({ verdict, author, note, incidents }) =>
    h("p", `${capitalised(verdict)} by ${author} (${counted(incidents, "incident")})${note ? ": " : "."}`, note),
  );
}

export const EVENT_COLUMNS = [
  [inZone("Began"), (event) => h("a", { href: eventLink(event) }, dateTime(event.start_s)), "time"],
  ["Signature", (event) => capitalised(event.summary)],
  ["Cells, strongest first", cellsOf],
  ["Length", lengthOf, "number"],
];

function banner([event]) {
  if (!event) return null;
  const isShared = event.cell_count > 1;
  const about = isShared ? `This is one of ${counted(event.cell_count, "cell")} in one event` : "Its event has this cell alone";
  const open = h("a", { href: eventLink(event) }, isShared ? "See what it is, and where to look" : "See its signature");
  return notice(isShared ? "warn" : "calm", `${about}: ${event.summary}. `, open);
}

/** The incident's page must not wait for this, nor fail with it. */
export function eventBanner(incident, signal) {
  const element = region(banner);
  poll(signal, 2000, () => get("/events", { incident }).then(element.show, () => {}));
  return element;
}
