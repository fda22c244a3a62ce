// The controls for reading a file, and the rApp's advice in their terms.

import { LOCAL_ZONE } from "../format.js";
import { select } from "../parts/controls.js";

/** By the API's parameters. */
export const CONTROLS = {
  anyway: "Import anyway",
  column: "Other column names",
  date_order: "Dates such as 03/04",
  skip_outside: "Leave out rows that touch no report",
  zone: "Time zone of the file",
};

/** The API names a parameter in backticks, and after it any value to give. */
export function namingControls(message) {
  return message
    .replace(/`column` (?:'([^']*)'|(\S+?)(?=[.,]?(?:\s|$)))/g, "$1$2 under `column`")
    .replace("give `date_order` dmy or mdy", "choose which under `date_order`")
    .replace(/`(\w+)`/g, (text, name) => (Object.hasOwn(CONTROLS, name) ? `“${CONTROLS[name]}”` : text));
}

export function dateOrderSelect() {
  return select([
    ["", "Work it out"],
    ["dmy", "Day first"],
    ["mdy", "Month first"],
  ]);
}

export function zoneSelect() {
  const others = Intl.supportedValuesOf("timeZone").filter((name) => ![LOCAL_ZONE, "UTC"].includes(name));
  return select([
    ["", "Not chosen: UTC"],
    [LOCAL_ZONE, `${LOCAL_ZONE} (this browser)`],
    ...[LOCAL_ZONE === "UTC" ? [] : "UTC", others].flat().map((name) => [name, name]),
  ]);
}
