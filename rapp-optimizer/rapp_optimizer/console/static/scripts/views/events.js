// Every event, newest first, a page at a time.

import { EVENT_COLUMNS, stateBadge, verdictBadge } from "../event/brief.js";
import { pagedList } from "../parts/paged_list.js";

export function events(parameters, signal) {
  const columns = [...EVENT_COLUMNS, ["State", stateBadge], ["Verdict", verdictBadge]];
  return pagedList("event", columns, parameters, signal);
}
