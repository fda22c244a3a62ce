"""What it takes to run a learned model. Training uses the same `history` and `features`.

A report joins its UE's `history`; `features` describes that window; the `model` scores it; and `runner` hands the
report back to SEM where `likeness` finds it outside what the model's `card` describes.
"""

import os

# ONNX Runtime's builds report their use to Microsoft, unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
