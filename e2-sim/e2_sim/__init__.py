"""An E2 node that replays logs, a scenario generator, and a stand-in RIC platform."""
