// Tells the user what happened, what is wrong now, and asks before a step that is hard to undo.

import { fill, h, ignoringDoubleClicks } from "../dom.js";

const SHOWN_MS = 5000;
const problems = new Map();

/** A refusal stays until it is dismissed, its view is left, or the next message comes. */
export function tell(text, tone = "good") {
  const dismiss = tone === "bad" && h("button.quiet", { onclick: () => message.remove() }, "Dismiss");
  const message = h(`p.notice.${tone}`, text, dismiss);
  fill(document.getElementById("messages"), message);
  if (dismiss) addEventListener("hashchange", () => message.remove(), { once: true });
  else setTimeout(() => message.remove(), SHOWN_MS);
}

/** Each source has one problem at most, shown above the view until it passes none. */
export function showProblem(source, text) {
  if ((text || undefined) === problems.get(source)) return;
  if (text) problems.set(source, text);
  else problems.delete(source);
  const texts = [...new Set(problems.values())];
  const distinct = texts.filter((own) => !texts.some((other) => other !== own && other.startsWith(own)));
  fill(
    document.getElementById("problems"),
    distinct.map((problem) => h("p.notice.bad", problem)),
  );
}

export function confirmed(title, consequence, action) {
  const buttons = h(".row", h("button", { autofocus: true }, "Cancel"), h("button.primary", { value: "yes" }, action));
  const form = h("form.stack", { method: "dialog" }, h("h2", title), h("p", consequence), buttons);
  const dialog = document.body.appendChild(h("dialog.card", { "aria-label": title }, ignoringDoubleClicks(form)));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
