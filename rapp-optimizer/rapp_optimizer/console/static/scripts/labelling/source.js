// Works out from the address which reports to label, and which stretch of them to show first.

import { get } from "../api.js";
import { fleet } from "../fleet.js";

const LATEST_S = 1800;
const REPORTS_AT_FIRST = 1_000_000;
// A range stops short of its end, and must include the last report.
const PAST_THE_END_S = 1;

/** All of it, unless that could be more than a timeline takes. */
function beginningOf({ start_s: startS, end_s: endS, rows, cells }) {
  const share = Math.min((REPORTS_AT_FIRST * cells.length) / rows, 1);
  return { start_s: startS, end_s: startS + share * (endS - startS) + PAST_THE_END_S };
}

async function latestRecorded() {
  const { spans } = await get("/recordings");
  if (!spans.length) return null;
  const endS = spans.reduce((latestS, span) => Math.max(latestS, span.end_s), 0) + PAST_THE_END_S;
  const startS = spans.reduce((earliestS, span) => Math.min(earliestS, span.start_s), endS);
  return { start_s: Math.max(startS, endS - LATEST_S), end_s: endS };
}

/** While no xApp answers, the cells are those that it had. */
async function recordedCells() {
  return (fleet.cells.length ? fleet.cells : await get("/cells/history")).map(({ cell }) => cell);
}

/** `shown` is null if there are no reports to show. */
export async function sourceOf({ log, cell, start_s: startS, end_s: endS }) {
  const [uploads, upload] = await Promise.all([get("/logs"), log && get(`/logs/${Number(log)}`)]);
  const cells = upload ? upload.cells : [...new Set([await recordedCells(), cell ?? []].flat())].sort();
  const usualRange = upload ? () => beginningOf(upload) : latestRecorded;
  const shown = startS && endS ? { start_s: Number(startS), end_s: Number(endS) } : await usualRange();
  return { uploads, logId: upload?.id, cells, cell: cell ?? cells[0], usualRange, shown: cells.length ? shown : null };
}
