// Keeps a view current until the user leaves it.

import { showProblem } from "./parts/messages.js";

/**
 * Runs `refresh` now, and then `everyMs` after each run ends. Resolves after the first run, whose failure it passes
 * on, to a function that refreshes at once. Runs never overlap, so an old answer cannot overwrite a newer one.
 */
export async function poll(signal, everyMs, refresh) {
  let running = refresh();
  await running;
  const source = Symbol();
  const run = async () => {
    const problem = await refresh().then(
      () => null,
      (error) => error.message,
    );
    if (!signal.aborted) showProblem(source, problem);
  };
  const refreshNow = () => (running = running.then(run));
  const later = () => setTimeout(() => signal.aborted || refreshNow().then(later), everyMs);
  signal.addEventListener("abort", () => showProblem(source, null));
  later();
  return refreshNow;
}
