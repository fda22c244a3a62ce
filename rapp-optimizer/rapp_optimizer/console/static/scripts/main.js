// Signs in, then starts the bar and the views.

import { isSignedIn, signIn } from "./api.js";
import { startWatchingFleet } from "./fleet.js";
import { applyTheme, startBar } from "./parts/bar.js";
import { loadPlotly } from "./parts/plotly.js";
import { remember } from "./preferences.js";
import { startRouter } from "./router.js";
import { cell } from "./views/cell.js";
import { cellDetails } from "./views/cell_details.js";
import { cells } from "./views/cells.js";
import { incident } from "./views/incident.js";
import { incidents } from "./views/incidents.js";
import { labelling } from "./views/labelling.js";
import { onCall } from "./views/on_call.js";
import { report } from "./views/report.js";
import { tuning } from "./views/tuning.js";

const PLOTLY_AFTER_MS = 1500;
const form = document.getElementById("sign-in");

function tokenInAddress() {
  return location.hash.startsWith("#token=") && new URLSearchParams(location.hash.slice(1)).get("token");
}

async function tryToken(token) {
  const refusal = document.getElementById("refusal");
  await signIn(token).catch((error) => {
    refusal.textContent = error.status === 401 ? "That is not a token of this rApp." : error.message;
  });
}

function signInByForm() {
  form.hidden = false;
  form.author.focus();
  return new Promise((resolve) => {
    form.onsubmit = async (event) => {
      event.preventDefault();
      await tryToken(form.token.value);
      if (!isSignedIn()) return;
      remember("author", form.author.value);
      form.remove();
      resolve();
    };
  });
}

applyTheme();
addEventListener("hashchange", () => tokenInAddress() && location.reload());
const token = tokenInAddress();
if (token) {
  history.replaceState(null, "", "#/cells");
  await tryToken(token);
}
if (!isSignedIn()) await signInByForm();
await startWatchingFleet();
startBar();
await startRouter({
  cells,
  cell,
  "cell-details": cellDetails,
  incidents,
  incident,
  "on-call": onCall,
  labelling,
  tuning,
  report,
});
// If this fails, the first view with a chart tries again and says so.
setTimeout(() => loadPlotly().catch(() => {}), PLOTLY_AFTER_MS);
