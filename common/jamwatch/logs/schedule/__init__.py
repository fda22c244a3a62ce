"""A jammer's schedule, as people type it: reading it, and checking it against the reports that it is meant for."""
