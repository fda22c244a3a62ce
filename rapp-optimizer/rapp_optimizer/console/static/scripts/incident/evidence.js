// An incident's timeline, and the operator's verdict on it.

import { download, get, send } from "../api.js";
import { nowS } from "../clock.js";
import { h, region } from "../dom.js";
import { zone } from "../format.js";
import { verdictCard } from "../labelling/verdict.js";
import { button, change, select } from "../parts/controls.js";
import { incidentList } from "../parts/incident_list.js";
import { confirmed } from "../parts/messages.js";
import { card } from "../parts/widgets.js";
import { poll } from "../polling.js";
import { link } from "../router.js";
import { timelineChart } from "../timeline/timeline.js";

const MARGINS = [
  [60, "1 minute"],
  [120, "2 minutes"],
  [600, "10 minutes"],
  [1800, "30 minutes"],
];
const MOST_ELSEWHERE = 6;

function elsewhere(others) {
  if (!others.length) return h("p.muted", "No other cell had an incident.");
  return [
    incidentList(others.slice(0, MOST_ELSEWHERE)),
    others.length > MOST_ELSEWHERE && h("p.muted", `And ${others.length - MOST_ELSEWHERE} more.`),
  ];
}

/** `onRevisions` gets the policy revisions that decided it, and `onChange` is called once the user has changed it. */
export async function evidenceCards(id, signal, { onRevisions, onChange }) {
  const path = `/incidents/${encodeURIComponent(id)}`;
  let evidence, ue, refresh;
  let isStale = true;
  const again = () => {
    isStale = true;
    return refresh();
  };
  const onUe = (name) => {
    ue = name;
    again();
  };
  const chart = await timelineChart(signal, { onSelect: (...times) => verdict.adjust(...times), onUe });
  const margin = select(
    MARGINS.map(([seconds, text]) => [seconds, `${text} either side`]),
    { value: 120, onchange: again, "aria-label": "Time around it" },
  );
  const others = region(elsewhere);

  const accept = change("Accept as the new normal", async () => {
    const consequence =
      "The incident ends, and the cell learns its present level as clean. If a jammer is still on, it will no longer be reported.";
    if (!(await confirmed("Accept this level as normal?", consequence, "Accept the level"))) return;
    await send("POST", "/cells/accept-level", { cell: evidence.incident.cell });
    await changed();
    return "The cell is learning its new level.";
  });

  const changed = () => Promise.all([again(), onChange()]);
  const verdict = verdictCard(path, { onBounds: chart.select, onChange: changed }, accept);

  refresh = await poll(signal, 2000, async () => {
    // An old incident's reports no longer change, but a colleague may judge it at any time.
    const latest = await get(path);
    const closedS = evidence?.incident.closed_s;
    const isOld = closedS != null && nowS() > closedS + Number(margin.value);
    if (isStale || !isOld || latest.label?.version !== evidence.incident.label?.version) {
      isStale = false;
      evidence = await get(`${path}/evidence`, { margin_s: margin.value, ue });
      ue ??= evidence.timeline.ue;
      onRevisions(evidence.timeline.policy_revisions);
      others.show(evidence.elsewhere);
      chart.show(evidence.timeline, evidence.incident);
    }
    accept.hidden = latest.closed_s != null;
    verdict.show(latest, evidence.timeline);
  });

  const shownRange = () => ({
    cell: evidence.incident.cell,
    start_s: Math.max(evidence.timeline.start_s, 0),
    end_s: evidence.timeline.end_s,
  });
  const exports = [
    button("Reports (CSV)", () => download(`${id}.csv`, "/reports", { ...shownRange(), zone: zone() })),
    button("Evidence (JSON)", () =>
      download(`${id}.json`, `${path}/evidence`, { margin_s: margin.value, ue, columns: 4000, zone: zone() }),
    ),
  ];
  return {
    chart: [h(".row", h("h2", "Evidence"), margin), chart.element],
    side: [
      verdict.element,
      card("Other cells at the same time", others),
      card("Export", h(".row", exports), h("a", { href: link("labelling", shownRange()) }, "Open in Labelling")),
    ],
  };
}
