"""Stage 3: SEM's three detectors, which flag reports, and what makes a flag a matter for paging or for doubt."""
