// For the person on call: where pages go, and when they are held back.

import { h } from "../dom.js";
import { destinationsCard } from "../on_call/destinations.js";
import { newSilenceCard } from "../on_call/silence_form.js";
import { silenceList } from "../on_call/silence_list.js";
import { poll } from "../polling.js";

export async function onCall(_, signal) {
  const [destinations, silences] = [destinationsCard(), silenceList(() => refreshSilences())];
  const [refreshSilences] = await Promise.all([
    poll(signal, 2000, silences.refresh),
    poll(signal, 5000, destinations.refresh),
  ]);
  return [
    h("h1", "On call"),
    h(".split", h(".stack", destinations.element, silences.element), newSilenceCard(refreshSilences)),
  ];
}
