// The bar above every view: trouble at a glance, the clock, preferences and signing out.

import { asSentence, mayChange, signOut } from "../api.js";
import { scopeName } from "../cell_names.js";
import { nowS } from "../clock.js";
import { fill, h, redrawAll, region } from "../dom.js";
import { fleet, onFleet } from "../fleet.js";
import { LOCAL_ZONE, recently, timeOfDay, whole } from "../format.js";
import { recall, remember } from "../preferences.js";
import { badge } from "./badges.js";
import { showProblem, tell } from "./messages.js";

const byId = (id) => document.getElementById(id);

export function applyTheme() {
  document.documentElement.dataset.theme = recall("theme");
}

function applyPreferences() {
  byId("who").textContent = mayChange() ? recall("author") : "Read-only";
  for (const name of ["zone", "theme"]) byId(name).value = recall(name);
  applyTheme();
  redrawAll();
}

function sayNotEnded(error) {
  const text = `You are signed out of this browser, but the rApp did not end the session. ${error.message}`;
  document.body.classList.add("signed-out");
  tell(text, "bad");
}

export function startBar() {
  byId("bar").hidden = false;
  byId("sign-out").onclick = () => signOut().catch(sayNotEnded);
  byId("skip").onclick = () => byId("view").focus();
  fill(byId("zone"), h("option", "UTC"), LOCAL_ZONE !== "UTC" && h("option", { value: "local" }, LOCAL_ZONE));
  for (const name of ["zone", "theme"]) {
    byId(name).onchange = () => {
      remember(name, byId(name).value);
      applyPreferences();
    };
  }
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawAll);
  // Another tab shares the preferences, and this one must not go on naming a zone that it no longer uses.
  addEventListener("storage", applyPreferences);
  applyPreferences();

  const alarm = region(
    (counts) => counts.map(([state, count]) => badge(state, `${whole(count)} ${state}`)),
    "span.row",
  );
  fill(byId("alarm"), alarm);
  onFleet(() => {
    const counts = ["jammed", "suspect", "silent", "blind"]
      .map((state) => [state, fleet.cells.filter((cell) => cell.state === state).length])
      .filter(([, count]) => count);
    alarm.show(counts);
    document.title = [fleet.cutOff ? "Cut off" : counts[0]?.toReversed().join(" "), "Jamwatch"]
      .filter(Boolean)
      .join(" · ");
    document.body.classList.toggle("cut-off", Boolean(fleet.cutOff));
    const since = fleet.heardS ? ` What you see is from ${recently(fleet.heardS)}.` : "";
    showProblem("fleet", fleet.cutOff ? `${fleet.cutOff}${since} Trying again…` : fleet.problems.map(asSentence).join(" "));
    const overruled = fleet.cells.filter((cell) => cell.model?.overruled_sem && !cell.stale).map(({ cell }) => cell);
    showProblem("model", overruled.length > 0 && `A learned model may be missing a jammer in ${scopeName(overruled)}.`);
  });
  const tick = () => (byId("clock").textContent = timeOfDay(nowS()));
  tick();
  setInterval(tick, 1000);
}
