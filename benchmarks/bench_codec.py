"""The KPM codec alone, on indications with the paper's nine channels."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks import xdevsm_peer
from benchmarks.figures import Figure
from benchmarks.xapp_load.traffic import NAMES
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.oran.e2ap import IndicationIds
from jamwatch.oran.kpm import IndicationDecoder, IndicationEncoder

INDICATIONS = 100


def measure() -> list[Figure]:
    encoder = IndicationEncoder(NAMES, integers=["RSRP.Count"], max_bytes=1 << 17)
    decoder = IndicationDecoder({name: column for column, name in enumerate(NAMES)}, CHANNEL_COUNT)
    figures = []
    for ues in (1, 32, 128):
        # As under NIST's patch: whole numbers, but for the mean and the RSSI.
        values = np.random.default_rng(ues).normal(-85, 8, (INDICATIONS, ues, len(NAMES)))
        whole = ~np.isin(NAMES, ("RSRP.Mean", "RSSI"))
        values[..., whole] = values[..., whole].round()
        values[..., NAMES.index("RSRP.Count")], values[..., NAMES.index("PUSCH_SNR")] = 16, 24.5
        encode = partial(_encode, encoder, values)
        pdus, reports = encode(), INDICATIONS * ues
        rate, peer_rate = reports / _best_s(partial(decoder.decode, pdus)), xdevsm_peer.decode_rate(pdus)
        figures += [
            Figure(f"Decode, {ues} UEs an indication", rate, "UE reports/s", True, 2, xdevsm_peer.NAME, peer_rate),
            Figure(f"Encode, {ues} UEs an indication", reports / _best_s(encode), "UE reports/s", True, 50_000),
        ]
    return figures


def _encode(encoder: IndicationEncoder, values: np.ndarray) -> list[bytes]:
    ids, ue = IndicationIds(123, 1, 2, 1), np.arange(1, values.shape[1] + 1)
    return [pdu for rows in values for pdu in encoder.encode(ids, 1.75e9, ue, rows)]


def _best_s(work: Callable[[], object]) -> float:
    times_s = []
    for _ in range(5):
        start_s, calls = time.process_time(), 0
        while time.process_time() - start_s < 0.1:
            work()
            calls += 1
        times_s.append((time.process_time() - start_s) / calls)
    return min(times_s)
