// The labels that stand, the last changed first.

import { remove } from "../api.js";
import { h, region } from "../dom.js";
import { dateTime, duration, whole, zone } from "../format.js";
import { badge } from "../parts/badges.js";
import { change } from "../parts/controls.js";
import { empty, table } from "../parts/widgets.js";

const MOST_SHOWN = 100;

export function labelList(afterwards) {
  const withdraw = (label) =>
    change(
      "Withdraw",
      async () => {
        await remove(`/labels/${label.id}`);
        await afterwards();
        return `Label ${label.id} is withdrawn.`;
      },
      "quiet",
    );
  const columns = [
    ["Label", (label) => badge(label.label)],
    [`From (${zone()})`, (label) => dateTime(label.start_s), "time"],
    ["Length", (label) => duration(label.end_s - label.start_s), "number"],
    ["For", (label) => (label.cell ? "This cell" : "Every cell") + (label.ue ? `, UE ${label.ue}` : "")],
    ["Author", (label) => label.author],
    ["Note", (label) => label.note],
    ["", (label) => Object.assign(withdraw(label), { ariaLabel: `Withdraw label ${label.id}` }), "number"],
  ];
  return region((labels) => [
    labels.length
      ? table(columns, labels.slice(-MOST_SHOWN).reverse())
      : empty("None was made here. The label column of an upload shows on the timeline only."),
    labels.length > MOST_SHOWN &&
      h("p.muted", `These are the latest ${MOST_SHOWN} of ${whole(labels.length)}. Zoom in for the others.`),
  ]);
}
