// A long list, newest first, a page at a time.

import { get } from "../api.js";
import { h, region } from "../dom.js";
import { button } from "../parts/controls.js";

/** `draw` takes a page's items. `refresh` must call `load`, which shows the open page and resolves to the first. */
export function pagedList(path, size, draw, refresh) {
  let offset = 0;
  const turnBy = (pages) => () => {
    offset = Math.max(offset + pages * size, 0);
    return refresh();
  };
  const element = region(({ items, hasNewer, hasOlder }) => [
    draw(items),
    (hasNewer || hasOlder) &&
      h(".row", hasNewer && button("Newer", turnBy(-1), "quiet"), hasOlder && button("Older", turnBy(1), "quiet")),
  ]);
  async function load() {
    const first = await get(path, { limit: size + 1 });
    const open = offset ? await get(path, { limit: size + 1, offset }) : first;
    element.show({ items: open.slice(0, size), hasNewer: offset > 0, hasOlder: open.length > size });
    return first;
  }
  return { element, load };
}
