"""From a plan's simulated reports, through the detector and the event, to the region."""

from benchmarks.bench_location import MAIN_WORLD, outcomes


def test_regions_from_reports_hold_the_source_and_beat_the_strongest_cell():
    drawn = [each for each in outcomes(MAIN_WORLD, range(12)) if each.held_by]
    assert len(drawn) >= 8
    assert sum(each.held_by[-1] for each in drawn) >= 0.7 * len(drawn)
    assert sum(each.error for each in drawn) < sum(each.strongest_cell_error for each in drawn)
