"""The least that must be labelled for a search."""

# One burst to choose by, and one to check the choice on.
LEAST_BURSTS = 2
LEAST_JAMMED_REPORTS = 20
LEAST_CLEAN_REPORTS = 30


def needs_of(bursts: int, jammed_reports: int, clean_reports: int, has_two_jams: bool) -> list[str]:
    """What is missing, in words. Bursts at the same time in several cells are one jam."""
    short_of = (
        (LEAST_BURSTS - bursts, "more burst{} of jamming"),
        (LEAST_JAMMED_REPORTS - jammed_reports, "more report{} labelled jammed"),
        (LEAST_CLEAN_REPORTS - clean_reports, "more report{} labelled clean"),
    )
    needs = [f"{count} {what.format('s' * (count > 1))}" for count, what in short_of if count > 0]
    return needs if needs or has_two_jams else ["1 more burst of jamming, at another time"]
