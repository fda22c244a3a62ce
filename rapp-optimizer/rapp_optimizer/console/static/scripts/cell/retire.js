// Retires a silent cell, or says why it cannot be retired yet.

import { send } from "../api.js";
import { fullName } from "../cell_names.js";
import { h, region } from "../dom.js";
import { fleet } from "../fleet.js";
import { change } from "../parts/controls.js";
import { confirmed } from "../parts/messages.js";
import { card } from "../parts/widgets.js";
import { link } from "../router.js";

/** A cell with an open incident reads jammed, even when its node is gone. */
const isGone = (cell) => cell.state === "silent" || (cell.telemetry_lost && !fleet.cutOff);

function obstacleTo({ stale, incident }) {
  if (stale) return "It cannot be retired while its xApp does not answer.";
  return incident && "It has an open incident. To retire it, first end that by accepting its level.";
}

export function retireCard(cell) {
  async function retire() {
    const consequence =
      `${fullName(cell)} leaves the list of cells, its lost-telemetry alarm clears, and nobody is paged about it. ` +
      "Its incidents, recordings and name are kept. If its node ever returns, it is watched again.";
    if (!(await confirmed("Retire this cell?", consequence, "Retire the cell"))) return;
    await send("POST", "/cells/retire", { cell });
    location.hash = link("cells");
    return "The cell is retired.";
  }
  const body = region((obstacle) => [
    h("p.small.muted", obstacle || "If its node is gone for good, retire it to clear its alarm."),
    !obstacle && h(".row", change("Retire", retire)),
  ]);
  const element = card("Gone for good?", body);
  return {
    element,
    /** `listed` is the cell as the fleet has it, if it does. */
    show(listed) {
      element.hidden = !(listed && isGone(listed));
      if (listed) body.show(obstacleTo(listed));
    },
  };
}
