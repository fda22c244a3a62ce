"""Stage 3: SEM's three detectors, which flag reports, and the tests of whether a flag counts towards a page."""
