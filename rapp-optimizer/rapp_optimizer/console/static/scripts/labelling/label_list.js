// The labels of a stretch, the newest first. A withdrawn one keeps its row, so that no other moves under the pointer.

import { remove } from "../api.js";
import { h, region } from "../dom.js";
import { dateTime, duration, whole, words } from "../format.js";
import { badge } from "../parts/badges.js";
import { change } from "../parts/controls.js";
import { empty, inZone, table } from "../parts/widgets.js";
import { link } from "../router.js";
import { editLabel } from "./label_editor.js";
import { restoreLabel } from "./storing.js";

const MOST_SHOWN = 100;
const MOST_WITHDRAWN = 10;

/** Its `show` takes the labels that stand, and the withdrawn ones. */
export function labelList(afterwards) {
  const action = (text, name, act) => (label) => {
    const run = async () => {
      // After a refusal too: a colleague may have changed the label.
      const outcome = await act(label).finally(afterwards);
      return outcome && `Label ${label.id} ${outcome}.`;
    };
    return Object.assign(change(text, run, "quiet"), { ariaLabel: name.replace("#", label.id) });
  };
  const edit = action("Edit", "Edit label #", async (label) => (await editLabel(label)) && "is changed");
  const restore = action("Restore", "Restore label #", async (label) => (await restoreLabel(label)) && "stands again");
  const withdraw = action("Withdraw", "Withdraw label #", async (label) => {
    const { left_unknown: unknown } = await (await remove(`/labels/${label.id}`)).json();
    return unknown.length ? "is withdrawn, and its time is unknown" : "is withdrawn";
  });
  const wasClean = action("It was clean", "The time of label # was clean", async (label) => {
    await remove(`/labels/${label.id}`, { was_clean: true });
    return "is withdrawn, and the clean labels under it count again";
  });

  const secondThoughts = (label) => [restore(label), label.leftUnknown && [" ", wasClean(label)]];
  const aftermath = (label) => h("span.muted", label.leftUnknown ? "Withdrawn, time unknown" : "Withdrawn");
  const scopeOf = (label) =>
    label.incident_id
      ? h("a", { href: link("incident", { id: label.incident_id }) }, "An incident")
      : (label.cell ? "This cell" : "Every cell") + (label.ue ? `, UE ${label.ue}` : "");
  const columns = [
    ["Label", (label) => (label.withdrawn ? h("s.muted", words(label.label)) : badge(label.label))],
    [inZone("From"), (label) => dateTime(label.start_s), "time"],
    ["Length", (label) => duration(label.end_s - label.start_s), "number"],
    ["For", scopeOf],
    ["Author", (label) => label.author],
    ["Note", (label) => label.note],
    ["", (label) => (label.withdrawn ? secondThoughts(label) : edit(label)), "number"],
    ["", (label) => (label.withdrawn ? aftermath(label) : withdraw(label)), "number"],
  ];
  const list = region(({ rows, standing }) => [
    rows.length
      ? table(columns, rows)
      : empty("None was made here. The label column of an upload shows on the timeline only."),
    standing > MOST_SHOWN &&
      h("p.muted", `These are the latest ${MOST_SHOWN} of ${whole(standing)}. Zoom in for the others.`),
  ]);

  const seen = new Set();
  return {
    element: list,
    show(standing, withdrawn) {
      const kept = withdrawn.filter(({ id }, place) => seen.has(id) || place >= withdrawn.length - MOST_WITHDRAWN);
      const keptIds = new Set(kept.map(({ id }) => id));
      // What a withdrawn jam left behind is told in that jam's row.
      const own = standing.filter((label) => !keptIds.has(label.in_place_of)).sort((a, b) => a.id - b.id);
      const leftBy = new Set(standing.map((label) => label.in_place_of));
      const gone = kept.map((label) => ({ ...label, leftUnknown: leftBy.has(label.id) }));
      const rows = [...own.slice(-MOST_SHOWN), ...gone];
      for (const { id } of rows) seen.add(id);
      list.show({ rows: rows.sort((a, b) => b.id - a.id), standing: own.length });
    },
  };
}
