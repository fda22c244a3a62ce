"""`jamwatch rapp`, of whichever version is on the path. `--no-housekeeping` and `--no-events` stop that work."""

import sys

from jamwatch_cli.main import main
from rapp_optimizer.recording.housekeeping import Housekeeping

if "--no-housekeeping" in sys.argv:
    Housekeeping.run = lambda _: None
if "--no-events" in sys.argv:
    from rapp_optimizer.events.tracker import EventTracker

    EventTracker.form = EventTracker.measure = lambda _: None
sys.argv[1:] = ["rapp"]
main()
