// Loads Plotly on first use, and gives it the page's colours. Plotly reads markup in its text, so it gets no user's.

import { h, redrawing } from "../dom.js";

let loading;

export function loadPlotly() {
  return (loading ??= new Promise((resolve, reject) => {
    const onerror = () => {
      loading = null;
      reject(new Error("The charts could not be loaded from the rApp."));
    };
    const src = document.querySelector("meta[name=plotly]").content;
    document.head.append(h("script", { src, onload: () => resolve(window.Plotly), onerror }));
  }));
}

export function colour(name, opacity = 1) {
  const probe = document.body.appendChild(h("span"));
  probe.style.color = `var(--${name})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved.replace("rgb(", "rgba(").replace(")", `, ${opacity})`);
}

export const remPx = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

/** Draws `figure()` in `element` whenever its size or the theme changes, and on `redraw()`, until the signal ends it. */
export function plotIn(element, Plotly, signal, figure) {
  const redraw = () => {
    if (!element.clientWidth || !element.clientHeight) return;
    const { data, layout } = figure();
    const shared = {
      width: element.clientWidth,
      height: element.clientHeight,
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      font: { family: getComputedStyle(document.body).fontFamily, size: 0.8 * remPx(), color: colour("muted") },
    };
    Plotly.react(element, data, { ...shared, ...layout }, { staticPlot: true });
  };
  redrawing(element, redraw);
  const sizes = new ResizeObserver(redraw);
  sizes.observe(element);
  signal.addEventListener("abort", () => {
    sizes.disconnect();
    Plotly.purge(element);
  });
  return redraw;
}
