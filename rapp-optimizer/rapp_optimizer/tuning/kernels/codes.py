"""What the tally reads and writes."""

# What the labels say of a row. NEAR_BURST holds in a burst, and for a little while after it.
JAMMED, CLEAN, NEAR_BURST = 1, 2, 4
# The columns of a tally. A false alarm is a clean row, away from jamming, that is flagged or in an incident.
HITS, FALSE_FLAGS, FALSE_ALARMS, FALSE_INCIDENTS, BURSTS_CAUGHT = range(5)
COLUMNS = 5
