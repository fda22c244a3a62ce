// The rApp's clock. A browser's can be hours out, and "now" has to mean what the rApp means by it.

const browserS = () => Date.now() / 1000;
let aheadS = 0;

export const nowS = () => browserS() + aheadS;

/**
 * Passes on what `ask` resolves to, and learns from its `now_s`. The rApp read that between the question and the
 * answer, so the clock moves only as far as it must to agree, and a slow answer does not make it jump.
 */
export async function settingClock(ask) {
  const askedS = browserS();
  const answer = await ask();
  aheadS = Math.min(Math.max(aheadS, answer.now_s - browserS()), answer.now_s - askedS);
  return answer;
}
