import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.learned.features import FeatureSet, Scaling
from jamwatch.learned.history import UE_EXPIRY_S, History
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX, CHANNEL_NAMES, PAPER_CHANNELS
from jamwatch.logs.log import Log
from rapp_optimizer.learned.corpus import SEQUENCE_LENGTH, corpus_of


def untidy_log(seed, rows=400):
    """UEs of two cells come and go, with missing values, placeholders, unknown labels and long pauses."""
    rng = np.random.default_rng(seed)
    values = rng.uniform(0, 1, (rows, CHANNEL_COUNT))
    values[:, :7] -= 80
    values[rng.random(values.shape) < 0.2] = np.nan
    values[rng.random(values.shape) < 0.02] = -32768
    values[: rows // 2, CHANNEL_INDEX["cqi"]] = np.nan
    time_s = np.cumsum(rng.choice([0, 1, 2 * UE_EXPIRY_S], rows, p=[0.5, 0.49, 0.01]))
    cell, ue = rng.integers(2, size=rows, dtype=np.int32), rng.integers(2, size=rows) + np.arange(rows) // 150
    return Log(time_s, cell, ue, values, rng.integers(-1, 2, rows, dtype=np.int8), ["a", "b"], list("1234"))


def streamed(log, channels=CHANNEL_NAMES, cuts=(), sequence_length=1):
    history, features = History(channels, sequence_length), FeatureSet(channels)
    batches = map(log.take, np.split(np.arange(len(log)), sorted(cuts)))
    return np.concatenate([features.of(history.push(b.time_s, b.cell, b.ue, b.values)) for b in batches])


def one_ue(**series):
    rows = len(next(iter(series.values())))
    values = np.full((rows, CHANNEL_COUNT), np.nan)
    for name, each in series.items():
        values[:, CHANNEL_INDEX[name]] = each
    log = Log(
        np.arange(rows, dtype=float), np.zeros(rows, np.int32), np.zeros(rows, int), values, np.zeros(rows), [], []
    )
    return dict(zip(FeatureSet(list(series)).names, streamed(log, list(series))[-1, 0], strict=True))


def test_the_nine_channels_give_the_papers_423_features():
    assert len(set(FeatureSet(PAPER_CHANNELS).names)) == 423


def test_each_feature_is_what_its_name_says():
    rng = np.random.default_rng(0)
    snr, rssi = rng.normal(20, 3, 40), rng.normal(-60, 2, 40)
    last = snr[-20:]
    standard = (last - last.mean()) / last.std()
    expected = {
        "missing": 0,
        "missing_share": 0,
        "value": snr[-1],
        "second_change": np.diff(snr, 2)[-1],
        "skew": np.mean(standard**3),
        "kurtosis": np.mean(standard**4),
        "rssi.difference": snr[-1] - rssi[-1],
        "rssi.correlation": np.corrcoef(last, rssi[-20:])[0, 1],
    }
    expected |= {f"amplitude_{cycles}": abs(np.fft.rfft(last)[cycles]) / 20 for cycles in (1, 2, 4, 10)}
    for lag in (1, 2, 3, 5):
        expected |= {f"lag_{lag}": snr[-1 - lag], f"change_{lag}": snr[-1] - snr[-1 - lag]}
    for span in (5, 10, 20):
        part = snr[-span:]
        rolling = {name: getattr(np, name)(part) for name in ("mean", "std", "min", "max", "median")}
        rolling |= {"range": np.ptp(part), "deviation": part[-1] - part.mean()}
        rolling |= {"slope": np.polyfit(np.arange(span), part, 1)[0], "volatility": abs(np.diff(part)).mean()}
        expected |= {f"{name}_{span}": value for name, value in rolling.items()}

    features = one_ue(rssi=rssi, ul_snr=snr)
    of_snr = {name.removeprefix("ul_snr."): value for name, value in features.items() if name.startswith("ul_snr.")}
    assert of_snr == pytest.approx(expected, abs=1e-4)


def test_a_gap_or_placeholder_carries_the_last_value_and_is_counted():
    features = one_ue(ul_snr=[10] * 17 + [12, np.nan, -32768])
    assert [features[f"ul_snr.{name}"] for name in ("value", "missing", "missing_share")] == pytest.approx([12, 1, 0.1])


def test_traffic_gives_bits_per_prb_whatever_the_load():
    light, heavy = (one_ue(dl_kbps=[1000 * prbs] * 3, dl_prbs=[prbs] * 3) for prbs in (20, 200))
    assert light["dl_kbps.dl_prbs.difference"] == pytest.approx(heavy["dl_kbps.dl_prbs.difference"], abs=0.05)


@given(
    st.integers(0, 99), st.lists(st.integers(0, 400), max_size=8), st.sets(st.sampled_from(CHANNEL_NAMES), min_size=1)
)
def test_any_channels_and_any_batches_give_the_same_features(seed, cuts, channels):
    log, channels = untidy_log(seed), [name for name in CHANNEL_NAMES if name in channels]
    np.testing.assert_array_equal(streamed(log, channels, cuts), streamed(log, channels))


def test_features_depend_on_neither_the_future_nor_other_ues():
    log = untidy_log(1)
    rows = (log.cell == 0) & (log.ue == 1) & (np.arange(len(log)) < 250)
    np.testing.assert_array_equal(streamed(log.take(rows)), streamed(log)[rows])


@pytest.mark.parametrize("seed", range(3))
def test_training_sees_the_sequences_that_serving_does(seed):
    log = untidy_log(seed)
    labelled = np.flatnonzero(log.label >= 0)
    vectors, steps = corpus_of({"first": untidy_log(9), "log": log}).sequences(labelled + len(log))
    served = streamed(log, cuts=range(0, len(log), 7), sequence_length=SEQUENCE_LENGTH)
    np.testing.assert_array_equal(vectors[steps], served[labelled])


def push(history, time_s, ues, cell=0):
    count = len(ues)
    return history.push(
        np.full(count, time_s), np.full(count, cell, np.int32), np.array(ues), np.ones((count, CHANNEL_COUNT))
    )


def test_memory_stays_flat_as_ues_come_and_go():
    history = History(["ul_snr"])
    for minute in range(500):
        push(history, 60.0 * minute, range(10 * minute, 10 * minute + 10))
    assert history.capacity <= 60


def test_one_cells_clock_does_not_expire_anothers_ues():
    history = History(["ul_snr"])
    push(history, 0.0, [1], cell=0)
    for ue in range(20):
        push(history, 1e6, [ue], cell=1)
    assert push(history, 1.0, [1], cell=0).gap_s == [1]


def test_ues_past_the_limit_have_no_history_and_cost_the_others_nothing():
    history = History(["ul_snr"], max_ues=2)
    push(history, 0.0, [1, 2, 3])
    np.testing.assert_array_equal(push(history, 1.0, [3, 2, 1]).gap_s, [np.nan, 1, 1])
    assert [push(history, time_s, [3]).gap_s[0] == 1 for time_s in (100.0, 101.0, 102.0)] == [False, False, True]
    assert history.capacity == 2


def test_scaling_fills_gaps_with_the_mean_and_limits_wild_values():
    scaling = Scaling.fitted(np.array([[1, 5, np.nan], [3, 5, np.nan], [np.nan, 5, np.nan]], np.float32))
    scaled = scaling.apply(np.array([[3, 5, np.nan], [np.nan, 1e9, 1]], np.float32))
    np.testing.assert_array_equal(scaled, [[1, 0, 0], [0, 6, 1]])
