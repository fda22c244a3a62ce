// Calls the rApp's public API, as the signed-in user.

import { forget, recall, remember } from "./preferences.js";

const READ_TIMEOUT_MS = 120_000;

/** A list repeats its name. */
export function queryOf(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]));
  return new URLSearchParams(pairs);
}

async function call(method, path, query, { headers, ...options } = {}) {
  const url = `../api/v1${path}?${queryOf(query)}`;
  const key = recall("key");
  const answer = await fetch(url, {
    method,
    headers: { "X-Jamwatch-Key": key ?? "", ...headers },
    ...options,
  }).catch(() => Promise.reject(new Error("The rApp does not answer.")));
  if (answer.ok) return answer;
  // Another tab may have signed in since this was asked, and its session must not be thrown away.
  if (answer.status === 401 && path !== "/session" && key === recall("key")) endSession();
  const { detail } = await answer.json().catch(() => ({ detail: `the rApp answered with status ${answer.status}` }));
  throw Object.assign(new Error(asSentence(detail)), { status: answer.status });
}

/** A cell's id or a field's name at its start keeps its letter case. */
export function asSentence(detail) {
  return detail.replace(/^[a-z](?=[a-z']* )/, (first) => first.toUpperCase()) + (/[.?]$/.test(detail) ? "" : ".");
}

function read(path, query, timeoutMs = READ_TIMEOUT_MS) {
  return call("GET", path, query, { signal: AbortSignal.timeout(timeoutMs) });
}

export async function get(path, query = {}, timeoutMs) {
  return (await read(path, query, timeoutMs)).json();
}

export async function getText(path, query = {}) {
  return (await read(path, query)).text();
}

export function send(method, path, body = {}, query = {}) {
  return sendUnsigned(method, path, { ...body, author: recall("author") }, query);
}

/** For the routes that take no author. */
export async function sendUnsigned(method, path, body, query = {}) {
  const options = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const answer = await call(method, path, query, options);
  return answer.status === 204 ? null : answer.json();
}

export async function sendFile(path, file, query) {
  const options = { headers: { "Content-Type": "application/octet-stream" }, body: file };
  return (await call("POST", path, { ...query, author: recall("author") }, options)).json();
}

export function remove(path, query = {}) {
  return call("DELETE", path, { ...query, author: recall("author") });
}

export async function download(name, path, query = {}) {
  const href = URL.createObjectURL(await (await read(path, query)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** With no `author`, the name is the default one, and never that of whoever was signed in before. */
export async function signIn(token, author) {
  // A header cannot hold just any character, and the browser's refusal would look like an rApp that is down.
  const headers = { Authorization: `Bearer ${token.trim().replace(/[^ -\u00ff]/g, "?")}` };
  const session = await (await call("POST", "/session", {}, { headers })).json();
  remember("key", session.key);
  remember("role", session.role);
  if (author) remember("author", author);
  else forget("author");
}

/** Without its key the cookie is useless, so this browser is signed out even if the rApp is down and this fails. */
export async function signOut() {
  const removing = call("DELETE", "/session", {}, { keepalive: true });
  forget("key");
  await removing.catch((error) => error.status === 401 || Promise.reject(error));
  endSession();
}

function endSession() {
  forget("key");
  location.reload();
}

export const isSignedIn = () => Boolean(recall("key"));
export const mayChange = () => recall("role") === "admin";
