// Times, durations and numbers as text. Times are on a 24-hour clock, in the zone that the bar names.

import { nowS } from "./clock.js";
import { recall } from "./preferences.js";

export const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const zone = () => (recall("zone") === "UTC" ? "UTC" : LOCAL_ZONE);
const NONE = "–";
const DAY_S = 86_400;

export function zoneOffsetS(timeS) {
  return zone() === "UTC" ? 0 : -60 * new Date(timeS * 1000).getTimezoneOffset();
}

/** As in 2025-06-15T09:00:00. */
export function wallTime(timeS) {
  return new Date((timeS + zoneOffsetS(timeS)) * 1000).toISOString().slice(0, 19);
}

/** When the zone's clocks read so, in order: twice as summer time ends, and never in the hour that they skip. */
export function momentsOf(wallText) {
  const asUtcS = Date.parse(`${wallText}Z`) / 1000;
  const offsetsS = new Set([asUtcS - DAY_S, asUtcS + DAY_S].map(zoneOffsetS));
  return [...offsetsS].filter((offsetS) => zoneOffsetS(asUtcS - offsetS) === offsetS).map((each) => asUtcS - each);
}

/** As in +02:00. */
export function utcOffset(timeS) {
  const offsetS = zoneOffsetS(timeS);
  return (offsetS < 0 ? "-" : "+") + new Date(Math.abs(offsetS) * 1000).toISOString().slice(11, 16);
}

/** What a time needs after it: nothing, unless it is in the hour that comes twice. */
export const offsetIfRepeated = (timeS) => (momentsOf(wallTime(timeS)).length > 1 ? ` ${utcOffset(timeS)}` : "");

export const dateOf = (timeS) => wallTime(timeS).slice(0, 10);
export const timeOfDay = (timeS) => wallTime(timeS).slice(11) + offsetIfRepeated(timeS);
export const dateTime = (timeS) => (timeS == null ? NONE : `${dateOf(timeS)} ${timeOfDay(timeS)}`);

/** The date is left out if it is today's. */
export function recently(timeS) {
  return dateOf(timeS) === dateOf(nowS()) ? timeOfDay(timeS) : dateTime(timeS);
}

export function duration(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return hours ? `${hours} h ${minutes} min` : minutes ? `${minutes} min ${whole % 60} s` : `${whole} s`;
}

const WHOLE = new Intl.NumberFormat("en");
export const whole = (number) => WHOLE.format(number);
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const fixed = (number, decimals = 2) => (number == null ? NONE : number.toFixed(decimals));
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (name) => capitalised(name.replaceAll("_", " "));
export const policyName = (revision) => (revision ? `revision ${revision}` : "cold start");
