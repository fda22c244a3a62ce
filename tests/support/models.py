"""Model files whose answers are known, and a server that stands in for the rApp's route to them."""

import asyncio
import hashlib
from contextlib import asynccontextmanager

import numpy as np
from fastapi import FastAPI, Response

from jamwatch.learned.card import CARD_KEY, FORMAT_VERSION, INPUT_NAME, OUTPUT_NAME, VERSION_KEY, ModelCard
from jamwatch.learned.features import FeatureSet
from jamwatch.service.http import serve_http

CHANNELS = ["rsrp_mean", "ul_snr"]
SCALE = 100  # Scaled features are clipped, so this keeps a level whole.


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def threshold_model(snr_db, *, only_batch=-1, ballast=0):
    """Flags every uplink SNR under `snr_db`, and knows an RSRP of -90 to -70 dBm.

    With `only_batch` it fails on batches of any other size. Each unit of `ballast` is 2 million operations a report.
    """
    from onnx import TensorProto, helper, numpy_helper

    names = FeatureSet(CHANNELS).names
    constants = {
        "column": np.array([names.index("ul_snr.value")]),
        "threshold": np.float32(snr_db / SCALE),
        "shape": np.array([only_batch, 1]),
        "wide": np.zeros((1, 1024), np.float32),
        "square": np.zeros((1024, 1024) if ballast else 1, np.float32),
    }
    node = helper.make_node
    nodes = [
        node("Gather", [INPUT_NAME, "column"], ["snr"], axis=1),
        node("MatMul", ["snr", "wide"], ["zero0"]),
        *(node("MatMul", [f"zero{index}", "square"], [f"zero{index + 1}"]) for index in range(ballast)),
        node("ReduceMax", [f"zero{ballast}"], ["zero"], axes=[1]),
        node("Sum", ["snr", "zero"], ["same"]),
        node("Less", ["same", "threshold"], ["low"]),
        node("Cast", ["low"], ["flag"], to=TensorProto.FLOAT),
        node("Reshape", ["flag", "shape"], [OUTPUT_NAME]),
    ]
    graph = helper.make_graph(
        nodes,
        "threshold",
        [helper.make_tensor_value_info(INPUT_NAME, TensorProto.FLOAT, [None, len(names)])],
        [helper.make_tensor_value_info(OUTPUT_NAME, TensorProto.FLOAT, [None, 1])],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    ranges = {
        name: {"clean": span, "clean_or_jammed": span, "always_reported": True}
        for name, span in zip(CHANNELS, [(-90, -70), (0, 40)], strict=True)
    }
    card = ModelCard(
        kind="threshold",
        channels=CHANNELS,
        sequence_length=1,
        feature_mean=[0] * len(names),
        feature_scale=[SCALE] * len(names),
        training={"logs": [], "jammed_reports": 0, "clean_reports": 0, "period_s": (0.5, 2), "channels": ranges},
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {VERSION_KEY: str(FORMAT_VERSION), CARD_KEY: card.model_dump_json()})
    return model.SerializeToString()


class ModelServer:
    """`answers` holds bytes or a Response by hash. It answers only while `is_open` is set."""

    def __init__(self):
        self.answers, self.asked, self.is_open = {}, [], asyncio.Event()
        self.is_open.set()

    def add(self, content):
        self.answers[sha256(content)] = content
        return sha256(content)

    async def answer(self, name: str):
        self.asked.append(name)
        await self.is_open.wait()
        found = self.answers.get(name, Response(status_code=404))
        return Response(found) if isinstance(found, bytes) else found


@asynccontextmanager
async def model_server():
    server, app = ModelServer(), FastAPI()
    app.get("/api/v1/models/{name}")(server.answer)
    async with serve_http(app, "127.0.0.1", 0) as port:
        server.url = f"http://127.0.0.1:{port}"
        yield server
        server.is_open.set()
