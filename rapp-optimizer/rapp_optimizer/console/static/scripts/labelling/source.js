// Works out from the address which reports to label, and which stretch of them to show first.

import { get } from "../api.js";

const LATEST_S = 1800;
// A range stops short of its end, and must include the last report.
const PAST_THE_END_S = 1;

async function latestRecorded() {
  const { spans } = await get("/recordings");
  if (!spans.length) return null;
  const endS = spans.reduce((latestS, span) => Math.max(latestS, span.end_s), 0) + PAST_THE_END_S;
  const startS = spans.reduce((earliestS, span) => Math.min(earliestS, span.start_s), endS);
  return { start_s: Math.max(startS, endS - LATEST_S), end_s: endS };
}

/** `shown` is null if there are no reports to show. */
export async function sourceOf({ log, cell, start_s: startS, end_s: endS }, liveCells) {
  const uploads = await get("/logs");
  const upload = log && (await get(`/logs/${Number(log)}`));
  const cells = upload ? upload.cells : [...new Set([...liveCells, cell ?? []].flat())];
  const usualRange = upload ? () => ({ start_s: upload.start_s, end_s: upload.end_s + PAST_THE_END_S }) : latestRecorded;
  const shown = startS && endS ? { start_s: Number(startS), end_s: Number(endS) } : await usualRange();
  return { uploads, logId: upload?.id, cells, cell: cell ?? cells[0], usualRange, shown: cells.length ? shown : null };
}
