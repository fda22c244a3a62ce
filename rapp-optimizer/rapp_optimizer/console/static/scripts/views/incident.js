// One incident: what a page's reader needs first, which is why, where and who has it; then the evidence.

import { get, send } from "../api.js";
import { placeFacts } from "../cell/place.js";
import { silenceBadge } from "../cell/state.js";
import { nameOf } from "../cell_names.js";
import { fill, h, region } from "../dom.js";
import { eventBanner } from "../event/brief.js";
import { fleet, onFleet } from "../fleet.js";
import { capitalised, dateTime, policyName, recently, zone } from "../format.js";
import { evidenceCards } from "../incident/evidence.js";
import { silenceShortcut } from "../on_call/silence_form.js";
import { badge } from "../parts/badges.js";
import { change } from "../parts/controls.js";
import { isUnacknowledged, lengthOf, stateBadge } from "../parts/incident_list.js";
import { card, empty, notice } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link, retryLater } from "../router.js";

const takenBy = (incident) => `Acknowledged by ${incident.acknowledged_by}, ${recently(incident.acknowledged_s)}.`;

function heading({ incident, revisions, silencedUntilS }) {
  const about = [
    `Onset ${dateTime(incident.onset_s)} ${zone()}`,
    lengthOf(incident) && `closed after ${lengthOf(incident)}`,
    { both: "uplink and downlink", unknown: null, uplink: "uplink", downlink: "downlink" }[incident.direction],
    revisions.map(policyName).join(", then "),
  ];
  return [
    h(
      ".row",
      h("div", h("h1", nameOf(incident.cell, incident.details))),
      stateBadge(incident),
      incident.verdict && badge(incident.verdict),
      silenceBadge(silencedUntilS),
      h("span.muted", about.filter(Boolean).join(" · ")),
    ),
    h("p.lead", `${capitalised(incident.reason)}.`),
    incident.acknowledged_s != null && h("p", takenBy(incident)),
  ];
}

export async function incident({ id }, signal) {
  const path = `/incidents/${encodeURIComponent(id)}`;
  let shown, silence;
  let revisions = [];
  const [head, place] = [region(heading, "header.grow"), placeFacts()];
  const take = async () => {
    const taken = await send("POST", `${path}/acknowledge`);
    await refresh();
    return `${takenBy(taken)} Its reminders stop.`;
  };
  const acknowledge = change("Acknowledge", take, "primary large");

  function draw() {
    const listed = fleet.byId.get(shown.cell);
    head.show({ incident: shown, revisions, silencedUntilS: listed?.silenced_until_s });
    place.show(shown.cell, shown.details);
    acknowledge.hidden = !isUnacknowledged(shown);
    silence ??= silenceShortcut(shown.cell);
    silence.hidden = !listed;
  }
  const refresh = await poll(signal, 2000, async () => {
    shown = await get(path);
    draw();
  });
  onFleet(draw, signal);

  // The charts are slow to come on a phone, and may not come at all. Acknowledging must not wait for them.
  const [chart, side] = [h("section.card", { "aria-label": "Evidence" }, empty("Loading…")), h(".stack")];
  const onRevisions = (given) => {
    revisions = given;
    draw();
  };
  async function loadEvidence() {
    try {
      const cards = await evidenceCards(id, signal, { onRevisions, onChange: refresh });
      fill(chart, cards.chart);
      fill(side, cards.side);
    } catch (error) {
      fill(chart, notice("bad", "The evidence cannot be shown. ", retryLater(error, signal, loadEvidence)));
    }
  }
  loadEvidence();

  const cellPage = h("a", { href: link("cell", { id: shown.cell }) }, "Open the cell");
  return [
    h(".row", head, acknowledge),
    eventBanner(id, signal),
    h(".split.side-first", card("Cell", place.element, cellPage, silence), chart, side),
  ];
}
