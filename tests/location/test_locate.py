"""Locating a jammer from readings that are made here, apart from the simulator."""

import json
import math
import random

import numpy as np
import pytest
from matplotlib.path import Path

from jamwatch.location import LocalFrame, Reading, feature_collection, locate

HOME = LocalFrame(48.1, 11.5)
GRID_M = 500.0 * np.mgrid[-2:3, -2:3].reshape(2, -1).T
QUIET_DB, BROKEN_DB = 5.0, 35.0


def readings_of(points_m, levels_db, frame=HOME):
    rises_db = 10 * np.log10(1 + 10 ** (np.asarray(levels_db) / 10))
    bounds = np.select([rises_db < QUIET_DB, rises_db > BROKEN_DB], ["at_most", "at_least"], "measured")
    columns = (*frame.to_degrees(points_m), rises_db.clip(QUIET_DB, BROKEN_DB), bounds)
    return [Reading(f"c{cell}", *row) for cell, row in enumerate(zip(*(c.tolist() for c in columns), strict=True))]


def heard(source_m, points_m=GRID_M, frame=HOME, at_500_m_db=15.0, exponent=3.5, shadowing_db=0.0):
    distance_m = np.linalg.norm(points_m - source_m, axis=1)
    return readings_of(points_m, at_500_m_db - 10 * exponent * np.log10(distance_m / 500) + shadowing_db, frame)


def at(estimate, point_m, frame=HOME):
    return estimate.frame.to_metres(*frame.to_degrees(point_m))


def error_m(estimate, source_m, frame=HOME):
    return math.dist(estimate.best_m, at(estimate, source_m, frame))


def test_the_frame_agrees_with_known_distances_and_goes_both_ways():
    # On a sphere of the Earth's mean radius, a degree of a great circle is 111.195 km.
    assert LocalFrame(0, 179.5).to_metres(0, -179.5) == pytest.approx([111_195, 0], abs=1)
    assert LocalFrame(89.5, 0).to_metres(89.5, 180) == pytest.approx([0, 111_195], abs=1)
    assert HOME.to_metres(*HOME.to_degrees(100 * GRID_M)) == pytest.approx(100 * GRID_M, abs=1e-6)


@pytest.mark.parametrize(("exponent", "power_db"), [(2.2, 10), (3.5, 15), (4.5, 30)])
def test_without_shadowing_the_source_is_found_whatever_the_power_and_exponent(exponent, power_db):
    estimate = locate(heard((180, -140), at_500_m_db=power_db, exponent=exponent)).estimate
    half, most = estimate.regions
    assert error_m(estimate, (180, -140)) < 40
    assert half.holds(at(estimate, (180, -140)))
    assert not most.holds(at(estimate, (-700, 700)))
    assert half.area_m2 < most.area_m2
    assert not most.is_open


def test_the_regions_hold_the_source_about_as_often_as_they_say():
    rng, held = np.random.default_rng(0), []
    for _ in range(100):
        points_m, source_m = GRID_M + rng.normal(0, 100, GRID_M.shape), rng.uniform(-1100, 1100, 2)
        readings = heard(source_m, points_m, exponent=rng.uniform(2.5, 4.5), shadowing_db=rng.normal(0, 8, 25))
        if estimate := locate(readings).estimate:
            assert all(region.holds(estimate.best_m) for region in estimate.regions)
            held.append([region.holds(at(estimate, source_m)) for region in estimate.regions])
    half, most = np.mean(held, axis=0)
    assert len(held) > 80
    assert 0.38 < half < 0.65
    assert 0.83 < most < 0.98


def test_quiet_cells_tell_which_side_of_a_road_the_jammer_is_on():
    road_m = np.array([(east_m, 0.0) for east_m in range(-1500, 1501, 500)])
    along = heard((100, 700), road_m, at_500_m_db=25)
    either = locate(along).estimate
    assert all(either.regions[1].holds(at(either, (100, north_m))) for north_m in (700, -700))
    south = locate(along + readings_of(road_m - (0, 800), [-20] * 7)).estimate
    assert [south.regions[1].holds(at(south, (100, north_m))) for north_m in (700, -700)] == [True, False]


def test_broken_links_count_as_a_rise_of_at_least_their_bound():
    source_m = (750, 250)
    readings = heard(source_m, at_500_m_db=30)
    low = [each._replace(rise_db=12.0) if each.bound == "at_least" else each for each in readings]
    assert low != readings
    assert error_m(locate(low).estimate, source_m) < 150


def test_the_cells_of_one_site_are_not_separate_evidence_and_a_sector_may_face_away():
    readings = heard((180, -140))
    beside = [each._replace(cell=f"{each.cell}b", latitude_deg=each.latitude_deg + 1e-4) for each in readings]
    beside = [each._replace(rise_db=each.rise_db - 0.5) if each.heard else each for each in beside]
    away = [each._replace(cell=f"{each.cell}c", rise_db=QUIET_DB, bound="at_most") for each in readings]
    alone, together = locate(readings).estimate, locate(readings + beside + away).estimate
    assert together.sites_heard == alone.sites_heard
    assert together.regions[1].area_m2 == pytest.approx(alone.regions[1].area_m2, rel=0.05)


def test_a_far_jammer_leaves_the_region_open_on_its_side():
    estimate = locate(heard((9000, 0), at_500_m_db=65)).estimate
    assert estimate.regions[1].is_open
    assert [estimate.regions[1].holds(at(estimate, (east_m, 0))) for east_m in (3000, -3000)] == [True, False]


def test_a_wrong_coordinate_or_one_deaf_cell_does_not_move_the_region():
    readings = heard((180, -140), at_500_m_db=20)
    misplaced = Reading("null island", 0.0, 0.0, 34.0)
    astray = Reading("a digit off", HOME.latitude_deg + 0.3, HOME.longitude_deg, 20.0)
    deaf = readings_of([(250, -100)], [-20])
    estimate = locate([misplaced, astray, *deaf, *readings]).estimate
    assert estimate.too_far == ("null island",)
    assert error_m(estimate, (180, -140)) < 100


def test_a_large_fleet_gives_a_small_region_in_any_order():
    points_m = 500.0 * np.mgrid[-30:30, -30:30].reshape(2, -1).T
    shadowing_db = np.random.default_rng(1).normal(0, 8, len(points_m))
    readings = heard((180, -140), points_m, at_500_m_db=36, shadowing_db=shadowing_db)
    location = locate(readings)
    assert len(location.strongest) > 250
    assert error_m(location.estimate, (180, -140)) < 600
    assert location.estimate.regions[1].area_m2 < 2e6
    random.Random(0).shuffle(readings)
    assert feature_collection(locate(readings)) == feature_collection(location)


@pytest.mark.parametrize(
    ("readings", "reason"),
    [
        ([], "No cell measured"),
        (readings_of(GRID_M, [-10] * 25), "No cell measured"),
        (readings_of(GRID_M, [10, 20] + [-10] * 23), "this has 2"),
        (readings_of(np.zeros((4, 2)), [10, 30, 20, 15]), "this has 1"),
        ([Reading(name, None, None, rise_db) for rise_db, name in enumerate("abcd", 9)], "missing for 4"),
        (readings_of(GRID_M[:4], [50] * 4), "No site could measure the rise"),
        (heard((180, -140), frame=LocalFrame(-89.99, 0)), "pole"),
    ],
)
def test_without_a_region_there_is_no_point_but_the_cells_in_order_and_a_reason(readings, reason):
    location = locate(readings)
    assert location.estimate is None
    assert reason in location.reason
    in_order = sorted((each.rise_db for each in readings if each.heard), reverse=True)
    assert [each.rise_db for each in location.strongest] == in_order
    assert [each["properties"]["kind"] for each in feature_collection(location)["features"]] == ["cell"] * len(in_order)


def turn(ring):
    east, north = (np.array(ring) - ring[0]).T
    return np.sign(east[:-1] @ north[1:] - east[1:] @ north[:-1])


@pytest.mark.parametrize("place", [(48.1, 11.5), (-16.8, 179.999), (66.0, -179.999), (89.5, 40.0), (0.0, 0.0)])
def test_geojson_has_closed_rings_that_turn_the_right_way_and_never_cross_the_antimeridian(place):
    frame, rng, holes = LocalFrame(*place), np.random.default_rng(2), 0
    for _ in range(4):
        location = locate(heard((180, -140), frame=frame, shadowing_db=rng.normal(0, 10, 25)))
        most, _, best, *_ = json.loads(json.dumps(feature_collection(location), allow_nan=False))["features"]
        assert (most["properties"]["probability"], best["properties"]["kind"]) == (0.9, "best_point")
        polygons = most["geometry"]["coordinates"]
        for polygon in polygons:
            assert [turn(ring) for ring in polygon] == [1] + [-1] * (len(polygon) - 1)
            assert all(ring[0] == ring[-1] and len(ring) >= 4 for ring in polygon)
            assert (np.abs(polygon[0]) <= (180, 90)).all()
            assert np.ptp(polygon[0], axis=0)[0] < 90
            holes += len(polygon) - 1
        rings = [Path(ring) for polygon in polygons for ring in polygon]
        for point_m in rng.uniform(-600, 600, (30, 2)):
            inside = sum(ring.contains_point(frame.to_degrees(point_m)[::-1]) for ring in rings) % 2
            assert inside == location.estimate.regions[1].holds(at(location.estimate, point_m, frame))
    assert holes
