// Times, durations and numbers as text. Times are in the zone that the bar names.

import { nowS } from "./clock.js";
import { recall } from "./preferences.js";

export const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const zone = () => (recall("zone") === "UTC" ? "UTC" : LOCAL_ZONE);
const NONE = "–";

export function zoneOffsetS(timeS) {
  return zone() === "UTC" ? 0 : -60 * new Date(timeS * 1000).getTimezoneOffset();
}

/** As in 2025-06-15T09:00:00. */
export function wallTime(timeS) {
  return new Date((timeS + zoneOffsetS(timeS)) * 1000).toISOString().slice(0, 19);
}

export function secondsOf(wallText) {
  return Date.parse(zone() === "UTC" ? `${wallText}Z` : wallText) / 1000;
}

export const dateTime = (timeS) => (timeS == null ? NONE : wallTime(timeS).replace("T", " "));
export const timeOfDay = (timeS) => wallTime(timeS).slice(11);

/** The date is left out if it is today's. */
export function recently(timeS) {
  return wallTime(timeS).slice(0, 10) === wallTime(nowS()).slice(0, 10) ? timeOfDay(timeS) : dateTime(timeS);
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
