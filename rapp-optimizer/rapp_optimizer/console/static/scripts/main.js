// Signs in, then starts the bar and the views.

import { isSignedIn, signIn } from "./api.js";
import { startWatchingFleet } from "./fleet.js";
import { applyTheme, startBar } from "./parts/bar.js";
import { tell } from "./parts/messages.js";
import { loadPlotly } from "./parts/plotly.js";
import { link, startRouter } from "./router.js";
import { cell } from "./views/cell.js";
import { cellDetails } from "./views/cell_details.js";
import { cells } from "./views/cells.js";
import { event } from "./views/event.js";
import { events } from "./views/events.js";
import { incident } from "./views/incident.js";
import { incidents } from "./views/incidents.js";
import { labelling } from "./views/labelling.js";
import { onCall } from "./views/on_call.js";
import { report } from "./views/report.js";
import { tuning } from "./views/tuning.js";

const PLOTLY_AFTER_MS = 1500;
const form = document.getElementById("sign-in");
const refusal = document.getElementById("refusal");

const signInLink = () => location.hash.startsWith("#token=") && new URLSearchParams(location.hash.slice(1));

/** Resolves to why it failed, or to nothing. */
function trySignIn(token, author, ifWrong) {
  return signIn(token, author?.trim()).catch((error) => (error.status === 401 ? ifWrong : error.message));
}

async function signInByLink(given) {
  history.replaceState(null, "", given.has("event") ? link("event", { id: given.get("event") }) : link("cells"));
  const problem = await trySignIn(given.get("token"), given.get("name"), "That link has no token of this rApp.");
  if (problem && isSignedIn()) tell(`${problem} You are still signed in as before.`, "bad");
  else refusal.textContent = problem;
}

function signInByForm() {
  form.hidden = false;
  form.author.focus();
  return new Promise((resolve) => {
    form.onsubmit = async (event) => {
      event.preventDefault();
      refusal.textContent = await trySignIn(form.token.value, form.author.value, "That is not a token of this rApp.");
      if (refusal.textContent) return;
      form.remove();
      resolve();
    };
  });
}

applyTheme();
addEventListener("hashchange", () => signInLink() && location.reload());
if (signInLink()) await signInByLink(signInLink());
if (!isSignedIn()) await signInByForm();
await startWatchingFleet();
startBar();
await startRouter({
  cells,
  cell,
  "cell-details": cellDetails,
  events,
  event,
  incidents,
  incident,
  "on-call": onCall,
  labelling,
  tuning,
  report,
});
// If this fails, the first view with a chart tries again and says so.
setTimeout(() => loadPlotly().catch(() => {}), PLOTLY_AFTER_MS);
