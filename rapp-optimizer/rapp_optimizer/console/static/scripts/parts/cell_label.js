// A cell in a list: its name, with its site and id at hand.

import { detailsOf, fullName, nameOf, siteAndId } from "../cell_names.js";
import { h } from "../dom.js";
import { link } from "../router.js";

export function cellLink(cell, details = detailsOf(cell)) {
  return h("a", { href: link("cell", { id: cell }), title: fullName(cell, details) }, nameOf(cell, details));
}

export function cellLabel(cell, details = detailsOf(cell)) {
  return h(".cell-label", cellLink(cell, details), h(".small.muted", siteAndId(cell, details)));
}
