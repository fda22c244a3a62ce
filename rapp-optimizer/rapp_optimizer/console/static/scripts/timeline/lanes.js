// The bars of a timeline: incidents, suspect spells and labels, the detectors' votes, and each UE's flags.

import { h } from "../dom.js";
import { counted, dateOf, dateTime, duration, timeOfDay, whole } from "../format.js";
import { place } from "./axis.js";

const MOST_UE_LANES = 8;
const BRIEF_COLUMNS = 3;
const MOST_SPANS_TOLD = 3;

/** The time that has nothing to draw, as layers. */
export const gapsOf = (timeline) => [
  ["unknown", timeline.unrecorded],
  ["not-kept", timeline.not_kept],
];

/** `layers` is a list of [class, spans]. A span has a least width, however short.
 * Stray flags would then paint a quiet day red, so those that are widened are also paler. */
function lane(timeline, name, layers) {
  const bar = (kind, [startS, endS]) =>
    place(
      h(`.span.${kind}${endS - startS < BRIEF_COLUMNS * timeline.column_s ? ".brief" : ""}`),
      timeline,
      startS,
      endS,
    );
  const bars = [...gapsOf(timeline), ...layers].map(([kind, spans]) => spans.map((span) => bar(kind, span)));
  const title = typeof name === "string" ? h("span.lane-name", name) : name;
  const spans = layers.at(-1)[1];
  const when = dateOf(timeline.start_s) === dateOf(timeline.end_s) ? timeOfDay : dateTime;
  const told = spans.slice(0, MOST_SPANS_TOLD).map(([startS, endS]) => `${when(startS)} for ${duration(endS - startS)}`);
  const description = [`${title.textContent}: ${counted(spans.length, "time")}`, ...told].join(", ");
  return h(".line", title, h(".lane", { role: "img", "aria-label": description }, bars));
}

export function cellLanes(timeline) {
  return [
    lane(timeline, "In an incident", [["bad", timeline.in_incident]]),
    lane(timeline, "Suspect", [["warn", timeline.suspect]]),
    // Nearly every hour of a busy cell has a stray flag, so summaries show the share of reports in a panel.
    timeline.source === "reports" && lane(timeline, "Any UE flagged", [["bad.flag", timeline.flagged]]),
    lane(timeline, "Labels", [
      ["good", timeline.labelled_clean],
      ["odd.hatched", timeline.labelled_jammed],
    ]),
  ];
}

export function voteLanes(timeline) {
  const { baseline, count, abrupt } = timeline.votes;
  return [
    h(".heading", `Votes on UE ${timeline.ue}`),
    lane(timeline, "Baseline detector", [["warn.flag", baseline]]),
    lane(timeline, "Count detector", [["warn.flag", count]]),
    lane(timeline, "Abrupt detector", [["warn.flag", abrupt]]),
  ];
}

export function ueLanes(timeline, chooseUe) {
  const shown = timeline.ues.filter((track, rank) => rank < MOST_UE_LANES || track.ue === timeline.ue);
  const which =
    shown.length < timeline.ue_count
      ? `${shown.length} of ${whole(timeline.ue_count)} UEs, the most flagged`
      : "each UE";
  return [
    h(".heading", `Flags of ${which}`),
    shown.map((track) => {
      const pick = {
        onclick: () => chooseUe(track.ue),
        "aria-pressed": track.ue === timeline.ue,
        title: "Draw this UE",
      };
      return lane(timeline, h("button.quiet.lane-name", pick, `UE ${track.ue}`), [
        ["present", track.present],
        ["bad.flag", track.flagged],
      ]);
    }),
  ];
}
