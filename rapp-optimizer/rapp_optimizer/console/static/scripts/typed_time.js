// Reads a time as people type it: now, -2h, +1h30m, a date, a time of today, or Unix seconds.

import { nowS } from "./clock.js";
import { dateOf, momentsOf } from "./format.js";

const UNIT_S = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const SPAN = /(\d+(?:\.\d+)?)(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?![a-z])/g;
const RELATIVE = /^(?:now)?([-+])(.+)$/;
const UNIX_SECONDS = /^\d{9,10}(\.\d+)?$/;
const DATE = /^(\d{4}-\d\d-\d\d)?[t ]*(?:(\d\d?)(:\d\d)(:\d\d)?(\.\d+)? *(z|utc|[-+]\d\d:?\d\d)?)?$/;
// The API takes no later time.
const LAST_TIME_S = 1e11;

function relativeS([, sign, spans]) {
  if (spans.replace(SPAN, "")) return NaN;
  const lengthS = [...spans.matchAll(SPAN)].reduce((sum, [, count, unit]) => sum + count * UNIT_S[unit[0]], 0);
  return nowS() + (sign === "-" ? -lengthS : lengthS);
}

function datesS([, day = dateOf(nowS()), hour = "0", minute = ":00", second = ":00", part = "", zone]) {
  const wall = `${day}T${hour.padStart(2, "0")}${minute}${second}`;
  // A browser reads 30 February as some other day.
  if (!new Date(`${wall}Z`).toJSON()?.startsWith(wall)) return [];
  return zone ? [Date.parse(wall + part + zone.replace(/z|utc/, "Z")) / 1000] : momentsOf(wall + part);
}

function unboundedS(text) {
  const plain = text.replace(/\s/g, "");
  if (plain === "now") return [nowS()];
  if (RELATIVE.test(plain)) return [relativeS(plain.match(RELATIVE))];
  if (UNIX_SECONDS.test(text)) return [Number(text)];
  return /\d/.test(text) && DATE.test(text) ? datesS(text.match(DATE)) : [];
}

const tidied = (text) => text.trim().toLowerCase().replace("\u2212", "-");

export const isFromNow = (text) => /^(now|[-+])/.test(tidied(text));

/** Every time that the text can mean. A date that names no zone is in the bar's, where it may come twice. */
export function typedTimesS(text) {
  return unboundedS(tidied(text)).filter((timeS) => timeS >= 0 && timeS <= LAST_TIME_S);
}
