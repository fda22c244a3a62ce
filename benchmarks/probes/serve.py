"""`jamwatch rapp`, of whichever version is on the path. With `--no-housekeeping`, only requests use its time."""

import sys

from jamwatch_cli.main import main
from rapp_optimizer.recording.housekeeping import Housekeeping

if "--no-housekeeping" in sys.argv:
    Housekeeping.run = lambda _: None
sys.argv[1:] = ["rapp"]
main()
