// Edits a cell's name, site, coordinates and neighbours.

import { get, sendUnsigned } from "../api.js";
import { h } from "../dom.js";
import { cellChooser } from "../parts/cell_chooser.js";
import { change, field, form } from "../parts/controls.js";

const DEGREES = /^[-+]?(\d+\.?\d*|\.\d+)(e-\d+)?$/;

function degreesIn(input, name, limit) {
  const text = input.value.trim().replace("\u2212", "-").replace(",", ".");
  if (!text) return null;
  if (!DEGREES.test(text) || Math.abs(text) > limit)
    throw new Error(`${name}: give decimal degrees, from -${limit} to ${limit}.`);
  return Number(text);
}

/** `details` fills it once: polling leaves it alone. */
export function detailsForm(details, afterwards) {
  const { cell } = details;
  const [name, site, latitude, longitude] = Array.from({ length: 4 }, () => h("input", { maxLength: 256 }));
  const neighbours = cellChooser("Neighbours");
  let filled;

  function fillWith(given) {
    filled = given;
    [name.value, site.value] = [given.name, given.site];
    [latitude.value, longitude.value] = [given.latitude_deg ?? "", given.longitude_deg ?? ""];
    neighbours.set(given.neighbours);
  }

  async function save() {
    const typed = {
      name: name.value,
      site: site.value,
      latitude_deg: degreesIn(latitude, "Latitude", 90),
      longitude_deg: degreesIn(longitude, "Longitude", 180),
      neighbours: neighbours.get(),
    };
    if ((typed.latitude_deg == null) !== (typed.longitude_deg == null))
      throw new Error("Give both the latitude and the longitude, or neither.");
    // The API replaces all of a cell's details, and a colleague may have changed others since the form was filled.
    const edits = Object.entries(typed).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(filled[key]));
    const latest = await storedDetails(cell);
    const { changed } = await sendUnsigned("PUT", "/cell-details", {
      cells: [{ ...latest, ...Object.fromEntries(edits) }],
    });
    fillWith(await storedDetails(cell));
    afterwards(filled);
    return changed ? "The cell's details are saved." : "Nothing was changed.";
  }

  fillWith(details);
  return form(
    change("Save", save, "primary"),
    h(".row.fields", field("Name", name), field("Site", site)),
    h(".row.fields", field("Latitude (degrees north)", latitude), field("Longitude (degrees east)", longitude)),
    neighbours,
  );
}

/** The rApp forgets a cell that is not listed as soon as its details are emptied. */
function storedDetails(cell) {
  const none = { cell, name: "", site: "", latitude_deg: null, longitude_deg: null, neighbours: [] };
  return get("/cell-details/one", { cell }).catch((error) => (error.status === 404 ? none : Promise.reject(error)));
}
