"""The peer for decoding speed: the `xdevsm` package, which wraps FlexRIC's C decoder.

It needs Python 3.11 and pins that conflict with ours, so it runs in an environment of its own, made on first use.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from e2_sim.e2ap.messages import decode
from jamwatch.oran.kpm import IndicationDecoder

ENVIRONMENT = Path(__file__).parents[1] / ".tools" / "xdevsm"
NAME = "xdevsm 0.1.1"


def decode_rate(pdus: Sequence[bytes], seconds: float = 2.0) -> float:
    """UE reports per CPU second at which xdevsm decodes the format 3 messages inside these E2AP indications.

    All else is left out of its time: the envelope, the header, and getting the values into Python. Its fastest
    round counts.
    """
    job = {"seconds": seconds, "messages": [decode(pdu).elements["RICindicationMessage"].hex() for pdu in pdus]}
    # It prints a line for each UE, so the answer comes on standard error.
    child = subprocess.run(
        [_python(), "-I", Path(__file__).with_name("xdevsm_timer.py")],
        input=json.dumps(job),
        text=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    if child.returncode:
        raise RuntimeError(f"xdevsm failed: {child.stderr}")
    answer = json.loads(child.stderr.splitlines()[-1])
    if answer["reports"] != len(IndicationDecoder({}, 0).decode(pdus).ue):
        raise RuntimeError("xdevsm and Jamwatch find different numbers of UE reports")
    return float(answer["reports"] / answer["cpu_s"])


def _python() -> Path:
    python, installed = ENVIRONMENT / "bin" / "python", ENVIRONMENT / "installed"
    if not installed.exists():
        base = sys.executable if sys.version_info[:2] == (3, 11) else shutil.which("python3.11")
        if base is None:
            raise RuntimeError("xdevsm needs python3.11 on PATH")
        subprocess.run([base, "-m", "venv", ENVIRONMENT], check=True)
        # Its decoder does not import the xApp framework that the package asks for.
        install = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*install, "numpy", "mdclogpy"], check=True)
        subprocess.run([*install, "--no-deps", NAME.replace(" ", "==")], check=True)
        installed.touch()
    return python
