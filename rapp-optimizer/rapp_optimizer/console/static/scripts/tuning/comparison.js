// What a model comparison found: the verdict, its conditions, and each method's scores.

import { h } from "../dom.js";
import { capitalised, fixed, words } from "../format.js";
import { badge } from "../parts/badges.js";
import { notice, table } from "../parts/widgets.js";

export function comparisonResult({ result }) {
  return [notice("calm", result.verdict.message)];
}
