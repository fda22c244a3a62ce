// Builds elements. Strings only ever become text nodes, so nothing that a user wrote can turn into markup.

/** `h("a.tile.bad", {href}, "text", child)`. A property that starts with "aria-" or "data-" is an attribute. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  const properties = content[0]?.constructor === Object ? content.shift() : {};
  fill(element, content);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

/** Replaces an element's content. Lists are flattened, and null, undefined and false are left out. */
export function fill(element, ...content) {
  element.replaceChildren(...content.flat(Infinity).filter((child) => child != null && child !== false));
}

/** A quick action is over before the second click of a double click, which can even land on another button. */
export function ignoringDoubleClicks(element) {
  const ignoreRepeat = (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  element.addEventListener("click", ignoreRepeat, { capture: true });
  return element;
}

const FOCUSABLE = "a, button, input, select, summary, [tabindex]";

/** Runs a change to `element`, after which the keyboard is on the control that it was on, or on its successor. */
export function keepingFocus(element, change) {
  const focused = document.activeElement;
  const place = element.contains(focused) ? [...element.querySelectorAll(FOCUSABLE)].indexOf(focused) : -1;
  change();
  if (place < 0 || focused === document.activeElement) return;
  const controls = [...element.querySelectorAll(FOCUSABLE)];
  const same = controls.filter((control) => identity(control) === identity(focused));
  // A different button must never slip under a finger that is about to press Enter.
  const successor = same.length === 1 ? same[0] : same.includes(controls[place]) ? controls[place] : element;
  if (successor === element) element.tabIndex = -1;
  successor.focus({ preventScroll: true });
}

function identity(control) {
  return control.dataset.key ?? control.href ?? control.ariaLabel ?? control.textContent;
}

/**
 * Has `draw` called when the zone or the theme changes. A view is not built again then, so that what the user has
 * typed, chosen or dragged stays. Whatever shows a time must be in a `region`, or pass through here.
 */
export function redrawing(element, draw) {
  element.classList.add("redrawing");
  return Object.assign(element, { redraw: draw });
}

export function redrawAll() {
  for (const element of document.querySelectorAll(".redrawing")) if (element.isConnected) element.redraw();
}

/** For drawing the same data again: each new control then has the place, and gets the state, of an old one. */
function keepingInput(element, change) {
  const controls = () => [...element.querySelectorAll("select, details, input:not([type=file], .time-field *)")];
  const before = controls();
  change();
  controls().forEach((control, place) => {
    for (const name of ["value", "checked", "open"])
      if (name in control && before[place]?.tagName === control.tagName) control[name] = before[place][name];
  });
}

/** A part of a view that polling keeps current. `show(data)` draws it again only if the data has changed. */
export function region(draw, selector = ".stack") {
  const element = h(selector);
  let shown, latest;
  const redraw = () => keepingFocus(element, () => fill(element, draw(latest)));
  element.show = (data) => {
    const text = JSON.stringify(data);
    if (text === shown) return;
    latest = data;
    redraw();
    shown = text;
  };
  return redrawing(element, () => shown && keepingInput(element, redraw));
}
