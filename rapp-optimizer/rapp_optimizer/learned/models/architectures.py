"""The five sequence networks. Each first narrows every feature vector to WIDTH, which is most of its arithmetic."""

from collections.abc import Callable

from torch import Tensor, nn

from rapp_optimizer.learned.request import Kind

WIDTH = 24


class Classifier(nn.Module):
    """`judge` takes narrowed[example, step, WIDTH] to a logit."""

    def __init__(self, kind: Kind, feature_count: int) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.Linear(feature_count, WIDTH), nn.Tanh())
        self.judge = nn.Sequential(*_BODIES[kind](), nn.Linear(WIDTH, 1))

    def forward(self, sequences: Tensor) -> Tensor:
        probabilities: Tensor = self.judge(self.narrow(sequences)).sigmoid()
        return probabilities


class _Convolution(nn.Module):
    """Over three steps, none of them later than the output's."""

    def __init__(self, dilation: int = 1, *, residual: bool = False) -> None:
        super().__init__()
        self._residual = residual
        self.layers = nn.Sequential(
            nn.ConstantPad1d((2 * dilation, 0), 0.0), nn.Conv1d(WIDTH, WIDTH, 3, dilation=dilation), nn.ReLU()
        )

    def forward(self, steps: Tensor) -> Tensor:
        convolved: Tensor = self.layers(steps.transpose(1, 2)).transpose(1, 2)
        return steps + convolved if self._residual else convolved


class _Recurrent(nn.Module):
    def __init__(self, cell: type[nn.LSTM | nn.GRU]) -> None:
        super().__init__()
        self.cell = cell(WIDTH, WIDTH, batch_first=True)

    def forward(self, steps: Tensor) -> Tensor:
        outputs: Tensor = self.cell(steps)[0]
        return outputs


class _Newest(nn.Module):
    """The label is the newest step's. Pooling over steps would blur each edge of a burst."""

    def forward(self, steps: Tensor) -> Tensor:
        return steps[:, -1]


_BODIES: dict[Kind, Callable[[], list[nn.Module]]] = {
    "lstm": lambda: [_Recurrent(nn.LSTM), _Newest()],
    "gru": lambda: [_Recurrent(nn.GRU), _Newest()],
    "cnn": lambda: [_Convolution(), _Convolution(), _Newest()],
    "cnn_lstm": lambda: [_Convolution(), _Recurrent(nn.LSTM), _Newest()],
    # The dilations reach back over the whole sequence, and the residual path lets the newest step through at once.
    "tcn": lambda: [*(_Convolution(dilation, residual=True) for dilation in (1, 2, 4)), _Newest()],
}
