"""SEM as a stream: each report is decided from itself and earlier ones. docs/method.md explains the rule.

A report goes through four stages: `gauges`, `residuals`, `detectors` and `cell`. Their constants are in `rule`.
`tier1` runs the first three, and `tier2` the vote and the last. Nothing flows back from Tier 2, so a search can reuse
one Tier 1 pass (`sweep`).
"""

from jamwatch.sem.live.detector import LiveDetector
from jamwatch.sem.live.gauges import sanitised
from jamwatch.sem.live.offline import detect_log

__all__ = ["LiveDetector", "detect_log", "sanitised"]
