// What this browser remembers: the session's key and role, the author's name, the time zone and the theme.

const PREFIX = `jamwatch:${location.pathname}:`;
const DEFAULTS = { author: "operator", zone: "UTC", theme: "system" };

export function recall(name) {
  return localStorage.getItem(PREFIX + name) ?? DEFAULTS[name];
}

export function remember(name, value) {
  localStorage.setItem(PREFIX + name, value);
}

export function forget(name) {
  localStorage.removeItem(PREFIX + name);
}
