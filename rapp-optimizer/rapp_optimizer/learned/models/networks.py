"""Trains a sequence network: class-weighted cross-entropy, stopped early on validation loss."""

import copy
import logging
import math
import warnings

import numpy as np
import torch
from onnx import ModelProto
from torch.nn.functional import binary_cross_entropy_with_logits

from jamwatch.learned.card import INPUT_NAME, OUTPUT_NAME
from rapp_optimizer.learned.models.architectures import Classifier
from rapp_optimizer.learned.models.contract import Examples, Probabilities
from rapp_optimizer.learned.request import Kind

MOST_EPOCHS, PATIENCE = 12, 3
_BATCH_ROWS = 128
# A short log gets smaller batches, so that an epoch still has some steps.
_LEAST_BATCHES = 8
_LEARNING_RATE, _WEIGHT_DECAY = 3e-3, 0.05
# A smaller fall of the validation loss does not earn more epochs.
_LEAST_GAIN = 0.002


class Network:
    def __init__(self, kind: Kind, training: Examples, validation: Examples, seed: int) -> None:
        torch.set_num_threads(1)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._network = Classifier(kind, training.vectors.shape[1])
            self._shape = (training.steps.shape[1], training.vectors.shape[1])
            self._train(training, validation)

    def probabilities(self, examples: Examples) -> Probabilities:
        return np.asarray(self._logits(examples).sigmoid())

    def graph(self) -> ModelProto:
        # The exporter remarks on its own internals, and on torchvision being absent.
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                self._network,
                (torch.zeros(2, *self._shape),),
                input_names=[INPUT_NAME],
                output_names=[OUTPUT_NAME],
                dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
                dynamo=True,
                verbose=False,
            )
        assert program is not None
        graph: ModelProto = program.model_proto
        # Its notes on each node quote the paths of this machine.
        for node in graph.graph.node:
            node.ClearField("metadata_props")
        return graph

    def _train(self, training: Examples, validation: Examples) -> None:
        network, count = self._network, len(training.label)
        vectors, steps = torch.from_numpy(training.vectors), torch.from_numpy(training.steps)
        optimiser = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)
        least_loss, best, stale = math.inf, network.state_dict(), 0
        for _ in range(MOST_EPOCHS):
            for rows in torch.randperm(count).chunk(max(count // _BATCH_ROWS, _LEAST_BATCHES)):
                sequences = torch.nn.functional.embedding(steps[rows], vectors)
                optimiser.zero_grad()
                torch.autograd.backward(_loss(network.judge(network.narrow(sequences))[:, 0], training, rows))
                optimiser.step()
            loss = float(_loss(self._logits(validation), validation, slice(None)))
            stale = 0 if loss < least_loss - _LEAST_GAIN else stale + 1
            if loss < least_loss:
                least_loss, best = loss, copy.deepcopy(network.state_dict())
            if stale == PATIENCE:
                break
        network.load_state_dict(best)
        network.eval()

    def _logits(self, examples: Examples) -> torch.Tensor:
        """Sequences overlap, so each vector is narrowed once."""
        with torch.no_grad():
            narrowed = self._network.narrow(torch.from_numpy(examples.vectors))
            logits: torch.Tensor = self._network.judge(narrowed[torch.from_numpy(examples.steps)])
        return logits[:, 0]


def _loss(logits: torch.Tensor, examples: Examples, rows: torch.Tensor | slice) -> torch.Tensor:
    label, weights = torch.from_numpy(examples.label)[rows], torch.from_numpy(examples.weights)[rows]
    return binary_cross_entropy_with_logits(logits, label.float(), weights)
