import pytest

from xapp_sem.detection import timing
from xapp_sem.feeds import websocket


@pytest.fixture
def impatient(monkeypatch):
    """A feed counts as lost, and is tried again, sooner than in service."""
    monkeypatch.setattr(timing, "LEAST_SILENCE_S", 1.0)
    monkeypatch.setattr(websocket, "RETRY_S", 0.05)
