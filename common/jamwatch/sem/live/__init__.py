"""SEM as a stream: each report is decided from itself and earlier ones. docs/method.md explains the rule.

A report goes through `signals`, then Tier 1 (`tier1`: what it shows, and what to learn from it), then Tier 2
(`tier2`: flags; `incidents`). Nothing flows back from Tier 2, so a search can reuse one Tier 1 pass (`sweep`).
"""

from jamwatch.sem.live.detector import LiveDetector
from jamwatch.sem.live.offline import detect_log
from jamwatch.sem.live.signals import sanitised

__all__ = ["LiveDetector", "detect_log", "sanitised"]
