// A dialog that changes one label.

import { fill, h } from "../dom.js";
import { words } from "../format.js";
import { button, change, field, form, select } from "../parts/controls.js";
import { timeRange } from "../parts/time_fields.js";
import { notice } from "../parts/widgets.js";
import { draftOf, storeLabel } from "./storing.js";

/** Resolves, once it is closed, to the new version or to nothing. */
export function editLabel(label) {
  let stored;
  const title = `Edit label ${label.id}`;
  const value = select(
    ["jammed", "clean", "unknown"].map((each) => [each, words(each)]),
    { value: label.label },
  );
  const [bounds, note] = [timeRange(), h("input", { maxLength: 2000, value: label.note })];
  bounds.set(label.start_s, label.end_s);
  // The page's own messages would lie behind the dialog.
  const refusal = Object.assign(notice("bad"), { role: "alert" });
  const save = change(
    "Save",
    async () => {
      try {
        stored = await storeLabel({ ...draftOf(label), ...bounds.get(), label: value.value, note: note.value }, label);
        if (stored) dialog.close();
      } catch (error) {
        fill(refusal, error.message);
      }
    },
    "primary",
  );
  const content = form(save, h("h2", title), field("Label", value), bounds.fields, field("Note", note), refusal);
  save.after(button("Cancel", () => dialog.close()));
  const dialog = document.body.appendChild(h("dialog.card", { "aria-label": title }, content));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(stored);
    };
  });
}
