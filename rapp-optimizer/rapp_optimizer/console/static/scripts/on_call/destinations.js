// Where pages go, how each place is doing, and a test page to all of them.

import { get, send } from "../api.js";
import { nowS } from "../clock.js";
import { fill, h, region } from "../dom.js";
import { fleet } from "../fleet.js";
import { capitalised, recently, whole } from "../format.js";
import { badge } from "../parts/badges.js";
import { change } from "../parts/controls.js";
import { card, notice, table } from "../parts/widgets.js";

const RAPP = "rapp";
const ADVICE = "Set webhook_url, alertmanager_urls, pagerduty_url or apprise_urls";
const WHO_AND_WHERE = [
  ["Sender", ({ sender }) => (sender === RAPP ? "The rApp" : `xApp ${sender}`)],
  ["Destination", ({ destination }) => destination || h("span.muted", "Unknown")],
];

/** A row with no destination stands for an xApp that cannot be asked. */
function outcomeOf({ destination, problem }, well, failing) {
  if (!problem) return well;
  const state = destination ? badge("failed", failing) : badge("silent", "Cannot be asked");
  return [state, h(".small", capitalised(problem))];
}

// A destination that was never sent anything has no problem either, so this does not claim that it works.
function stateOf(row) {
  if (!row.refused || row.waiting) return outcomeOf(row, badge("done", "No failure"), "Failing");
  return [badge("refusing", "Refused some"), h(".small", capitalised(row.problem ?? ""))];
}
const STATE_COLUMNS = [
  ...WHO_AND_WHERE,
  ["State", stateOf],
  ["Waiting", (row) => row.destination && whole(row.waiting), "number"],
  ["Refused", (row) => row.destination && whole(row.refused), "number"],
];
const RESULT_COLUMNS = [...WHO_AND_WHERE, ["Result", (row) => outcomeOf(row, badge("done", "Accepted"), "Not taken")]];

/** A sender with no destination has no row, so other senders' rows could hide that it pages nobody. */
function gapsIn(rows, xapps) {
  if (!rows.length) return notice("bad", `No destination is set, so nobody would be paged. ${ADVICE}.`);
  const lacks = (sender) => !rows.some((row) => row.sender === sender);
  return [
    xapps
      .filter(lacks)
      .map((xapp) => notice("bad", `xApp ${xapp} has no destination, so its jams would page nobody. ${ADVICE} on it.`)),
    lacks(RAPP) && notice("warn", "The rApp has no destination of its own, so it tells nobody when an xApp is lost."),
  ];
}

export function destinationsCard() {
  const list = region(({ rows, xapps }) => [gapsIn(rows, xapps), rows.length > 0 && table(STATE_COLUMNS, rows)]);
  const results = h(".stack", { role: "status", "aria-label": "Test page" });

  async function sendTest() {
    fill(results, h("p.muted", "Sending, and waiting for each destination to answer…"));
    const rows = await send("POST", "/test-page").finally(() => fill(results));
    fill(
      results,
      h("h3", `Test page of ${recently(nowS())}`),
      rows.length ? table(RESULT_COLUMNS, rows) : notice("bad", "It went nowhere, since no destination is set."),
    );
  }

  const test = h(
    ".row",
    change("Send a test page", sendTest),
    h("span.small.muted", "It goes to every destination as a real page does, past any silence."),
  );
  return {
    element: card("Destinations", list, test, results),
    refresh: async () => list.show({ rows: await get("/destinations"), xapps: fleet.xapps.map(({ xapp }) => xapp) }),
  };
}
