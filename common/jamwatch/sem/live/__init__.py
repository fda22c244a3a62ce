"""SEM as a stream: each report is decided from itself and earlier ones. docs/method.md gives the equations.

A report goes through four stages, whose constants are in `rule`:

1. `gauges` turns its channels into gauges. A gauge is one view of a link's quality, in dB.
2. `residuals` finds each gauge's loss: the fall from its baseline that signal power and load do not explain.
3. `detectors` say whether the losses flag the report, and whether they are harmful enough to count towards a page.
4. `cell` counts flagged and harmed UEs, and makes the cell calm, suspect or jammed.

`tier1` runs the first three. `tier2` runs the detectors' vote and the last. Nothing flows back from Tier 2, so a search
can reuse one Tier 1 pass (`sweep`).

These words are used throughout:

    link         a UE's uplink or downlink
    round        one report from each UE of a cell
    judged       compared with a baseline; a report of an idle or new UE often cannot be
    excursion    a time in which a link has evidence of a loss, and so learns no baseline
    step, ramp   a loss that came mostly in one report, and one that came slowly
    quorum       how many UEs must show something before it counts for their cell
    joint onset  several UEs were first flagged in the same second, which is unlikely to be chance
"""

from jamwatch.sem.live.detector import LiveDetector
from jamwatch.sem.live.gauges import sanitised
from jamwatch.sem.live.offline import detect_log

__all__ = ["LiveDetector", "detect_log", "sanitised"]
