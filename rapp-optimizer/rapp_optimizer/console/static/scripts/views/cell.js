// One cell: its state, its name and place, its silences, its latest incidents and its history.

import { get } from "../api.js";
import { detailsForm } from "../cell/details_form.js";
import { placeFacts } from "../cell/place.js";
import { retireCard } from "../cell/retire.js";
import { explanation, modeOf, silenceBadge, uesOf } from "../cell/state.js";
import { nameOf } from "../cell_names.js";
import { h, region } from "../dom.js";
import { fleet, onFleet } from "../fleet.js";
import { silenceShortcut } from "../on_call/silence_form.js";
import { badge } from "../parts/badges.js";
import { incidentList } from "../parts/incident_list.js";
import { card, empty } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link } from "../router.js";
import { historyCard } from "../timeline/history.js";

const LATEST_INCIDENTS = 5;
const NOT_LISTED = "No xApp lists this cell: it has yet to connect, was retired, or is misspelt.";

function summaryOf(listed) {
  if (!listed) return { why: NOT_LISTED };
  const about = `${uesOf(listed)} · ${modeOf(listed)}`;
  return { state: listed.state, silencedUntilS: listed.silenced_until_s, about, why: explanation(listed) };
}

function heading({ name, state, silencedUntilS, about, why }) {
  return [
    h(".row", h("div", h("h1", name)), state && badge(state), silenceBadge(silencedUntilS), h("span.muted", about)),
    why && h("p.lead", why),
  ];
}

export async function cell({ id }, signal) {
  let details = await get("/cell-details/one", { cell: id });
  const { cell: own } = details;
  const [head, place, retire] = [region(heading, "header.grow"), placeFacts(), retireCard(own)];
  const silence = silenceShortcut(own);
  const latest = region((incidents) => (incidents.length ? incidentList(incidents) : empty("No incident so far.")));
  await poll(signal, 2000, async () => latest.show(await get("/incidents", { cell: own, limit: LATEST_INCIDENTS })));

  function draw() {
    const listed = fleet.byId.get(own);
    const shown = listed ? listed.details : details;
    head.show({ name: nameOf(own, shown), ...summaryOf(listed) });
    place.show(own, shown);
    retire.show(listed);
    silence.hidden = !listed;
  }
  onFleet(draw, signal);
  return [
    h(".row", head, h("a", { href: link("labelling", { cell: own }) }, "Timeline and labels")),
    h(
      ".split.side-first",
      h(".stack", card("Cell", place.element, silence), retire.element),
      card(
        "Name and place",
        detailsForm(details, (saved) => (details = saved)),
      ),
      card("Latest incidents", latest, h("a", { href: link("incidents", { cell: own }) }, "All its incidents")),
    ),
    historyCard(own, signal),
  ];
}
