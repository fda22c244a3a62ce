"""Reports that make a cell suspect and never open an incident: a strong signal with a very poor CQI, from the start."""

import numpy as np

from e2_sim.node.stacks import Stack
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.logs.log import Log
from tests.support.rapp import T0

UES = 2
SUSPECT_WITHIN_S, CLEAR_WITHIN_S = 10, 15
POOR_CQI, GOOD_CQI = 1, 14
RSRP_AND_CQI = Stack(names=("RSRP.Mean", "CQI_SINGLE_CODEWORD", "PUSCH_SNR"))


def suspect_log(poor_s=40, seconds=100):
    """One cell, labelled as jammed while its CQI is poor. It has the gNB's received power and the headroom too."""
    second, ue = np.divmod(np.arange(seconds * UES), UES)
    poor, wobble = second < poor_s, (second + ue) % 2
    values = np.full((len(ue), CHANNEL_COUNT), np.nan)
    cqi = np.where(poor, POOR_CQI, GOOD_CQI)
    for name, level in {"rsrp_mean": -70, "cqi": cqi, "ul_snr": 30, "ul_rsrp": -20, "phr": 25}.items():
        values[:, CHANNEL_INDEX[name]] = level + wobble
    return Log(T0 + second, np.zeros(len(ue), np.int32), ue, values, poor.astype(np.int8), ["north"], ["1", "2"])


async def report_cqi(cell, xapp, seconds, cqi):
    """The same from a node with the stack `RSRP_AND_CQI`."""
    for second in range(seconds):
        await cell.report(xapp, 1, ues=UES, rsrp_mean=-70 + second % 2, cqi=cqi + second % 2)
