// An incident's timeline, and the operator's verdict on it.

import { download, get, send } from "../api.js";
import { nowS } from "../clock.js";
import { h, region } from "../dom.js";
import { recently, words, zone } from "../format.js";
import { button, change, field, select } from "../parts/controls.js";
import { incidentList } from "../parts/incident_list.js";
import { confirmed } from "../parts/messages.js";
import { timeRange } from "../parts/time_fields.js";
import { card, facts, notice } from "../parts/widgets.js";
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

function givenVerdict({ label, verdict, closed_s: closedS }) {
  if (!label)
    return h("p.small.muted", "A verdict labels this time for tuning. Drag across the timeline to adjust its bounds.");
  return [
    facts({ [words(verdict ?? "labelled")]: `by ${label.author}, ${recently(label.created_s)}`, Note: label.note }),
    label.created_s < closedS &&
      notice("warn", "This was given while the incident was open. Give it again to cover the rest."),
  ];
}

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
  let [isAdjusted, isStale] = [false, true];
  const again = () => {
    isStale = true;
    return refresh();
  };
  const adjust =
    (target) =>
    (...bounds) => {
      isAdjusted = true;
      target(...bounds.flat());
    };
  const bounds = timeRange(adjust((...times) => chart.select(...times)));
  const onUe = (name) => {
    ue = name;
    again();
  };
  const chart = await timelineChart(signal, { onSelect: adjust(bounds.set), onUe });
  const margin = select(
    MARGINS.map(([seconds, text]) => [seconds, `${text} either side`]),
    { value: 120, onchange: again, "aria-label": "Time around it" },
  );
  const note = h("input", { maxLength: 2000 });
  const [verdict, others] = [region(givenVerdict), region(elsewhere)];

  const judge = (value) => async () => {
    await send("PUT", `${path}/verdict`, { verdict: value, note: note.value, ...(isAdjusted && bounds.get()) });
    isAdjusted = false;
    await Promise.all([again(), onChange()]);
    return value === "confirmed" ? "Confirmed, and labelled as jammed." : "Rejected, and labelled as clean.";
  };
  const accept = change("Accept as the new normal", async () => {
    const consequence =
      "The incident ends, and the cell learns its present level as clean. If a jammer is still on, it will no longer be reported.";
    if (!(await confirmed("Accept this level as normal?", consequence, "Accept the level"))) return;
    await send("POST", "/cells/accept-level", { cell: evidence.incident.cell });
    await Promise.all([again(), onChange()]);
    return "The cell is learning its new level.";
  });

  refresh = await poll(signal, 2000, async () => {
    const closedS = evidence?.incident.closed_s;
    if (!isStale && closedS != null && nowS() > closedS + Number(margin.value)) return;
    isStale = false;
    const isFirst = !evidence;
    evidence = await get(`${path}/evidence`, { margin_s: margin.value, ue });
    const { incident: shown, timeline } = evidence;
    ue ??= timeline.ue;
    if (isFirst) note.value = shown.label?.note ?? "";
    onRevisions(timeline.policy_revisions);
    verdict.show(shown);
    others.show(evidence.elsewhere);
    accept.hidden = shown.closed_s != null;
    chart.show(timeline, shown);
    if (isAdjusted || bounds.hasFocus()) return;
    const lastFlagS =
      timeline.flagged.findLast(([startS]) => startS < (shown.closed_s ?? Infinity))?.[1] ??
      shown.closed_s ??
      shown.opened_s;
    const isFinal = shown.closed_s != null && shown.label?.created_s >= shown.closed_s;
    const times = [
      shown.label?.start_s ?? shown.onset_s,
      isFinal ? shown.label.end_s : Math.min(lastFlagS, shown.closed_s ?? Infinity),
    ];
    bounds.set(...times);
    chart.select(...times);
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
      card(
        "Verdict",
        verdict,
        bounds.fields,
        field("Note", note),
        h(".row", change("Confirm", judge("confirmed"), "primary"), change("Reject", judge("rejected")), accept),
      ),
      card("Other cells at the same time", others),
      card("Export", h(".row", exports), h("a", { href: link("labelling", shownRange()) }, "Open in Labelling")),
    ],
  };
}
