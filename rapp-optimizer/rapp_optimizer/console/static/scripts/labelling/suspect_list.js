// The times in which the cell was suspect, latest first, each of which one click labels.

import { h, region } from "../dom.js";
import { dateTime, duration, whole } from "../format.js";
import { badge } from "../parts/badges.js";
import { button, change } from "../parts/controls.js";
import { card, inZone, table } from "../parts/widgets.js";

const MOST_SHOWN = 20;

/** "jammed" or "clean" if such a label covers the whole span, and otherwise whether any label touches it. */
function labelOf([startS, endS], timeline) {
  const byLabel = Object.entries({ jammed: timeline.labelled_jammed, clean: timeline.labelled_clean });
  const covering = byLabel.find(([, spans]) => spans.some(([fromS, toS]) => fromS <= startS && endS <= toS));
  const touched = byLabel.some(([, spans]) => spans.some(([fromS, toS]) => fromS < endS && startS < toS));
  return covering?.[0] ?? (touched ? "partly labelled" : "unlabelled");
}

/** Returns its `element`, which is hidden while there is no such time, and `show(timeline)`. */
export function suspectList({ onSelect, onLabel }) {
  const actions = ({ range }) => {
    const named = (element, name) => Object.assign(element, { ariaLabel: `${name}: ${dateTime(range.start_s)}` });
    return [
      named(
        button("Select", () => onSelect(range.start_s, range.end_s), "quiet"),
        "Select the spell",
      ),
      ...["jammed", "clean"].map((value) =>
        named(
          change(`It was ${value}`, () => onLabel(value, range), "quiet"),
          `It was ${value}`,
        ),
      ),
    ];
  };
  const columns = [
    [inZone("From"), ({ range }) => dateTime(range.start_s), "time"],
    ["Length", ({ range }) => duration(range.end_s - range.start_s), "number"],
    ["Label", ({ label }) => badge(label)],
    ["", actions, "number"],
  ];
  const list = region(({ spells, count }) => [
    table(columns, spells),
    count > MOST_SHOWN && h("p.muted", `These are the latest ${MOST_SHOWN} of ${whole(count)}. Zoom in for the others.`),
  ]);
  const element = card("Suspect spells in this stretch", list);
  return {
    element,
    show(timeline) {
      const spells = timeline.suspect
        .slice(-MOST_SHOWN)
        .reverse()
        .map((span) => ({ range: { start_s: span[0], end_s: span[1] }, label: labelOf(span, timeline) }));
      // Summaries join spells that may be hours apart, and one click must not label all that time.
      element.hidden = !spells.length || timeline.source === "summaries";
      list.show({ spells, count: timeline.suspect.length });
    },
  };
}
