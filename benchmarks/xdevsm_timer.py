"""Times xdevsm's KPM decoder. `xdevsm_peer` runs this in xdevsm's environment."""

import ctypes
import json
import sys
import time

from xdevsm.sm_framework.py_oran.kpm.KpmIndicationMsg import KpmIndMsgWrapper

LEAST_ROUND_S = 0.1

job = json.load(sys.stdin)
messages = [(ctypes.c_uint8 * len(data))(*data) for data in map(bytes.fromhex, job["messages"])]
reports = 0
for message in messages:
    wrapper = KpmIndMsgWrapper(message)
    reports += wrapper.decode().data.frm_3.ue_meas_report_lst_len

pass_times_s = []
while time.process_time() < job["seconds"] or len(pass_times_s) < 3:
    start_s, passes = time.process_time(), 0
    while time.process_time() - start_s < LEAST_ROUND_S:
        for message in messages:
            KpmIndMsgWrapper(message).decode()
        passes += 1
    pass_times_s.append((time.process_time() - start_s) / passes)
print(json.dumps({"reports": reports, "cpu_s": min(pass_times_s)}), file=sys.stderr)
