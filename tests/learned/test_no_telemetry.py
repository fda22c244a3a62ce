import os
import subprocess
import sys
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "samples" / "model-v1.onnx"
LOAD = "import sys; from jamwatch.learned.model import LearnedModel as Model; Model(open(sys.argv[1], 'rb').read())"


def test_loading_a_model_starts_no_telemetry(library, tmp_path):
    """With its telemetry on, ONNX Runtime begins by storing an id for the device in the home folder."""
    library("onnxruntime")
    env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ} | {"HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", LOAD, SAMPLE], env=env, check=True)
    assert list(tmp_path.iterdir()) == []
