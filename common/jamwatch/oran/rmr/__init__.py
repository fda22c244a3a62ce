"""RMR, the message router of OSC's RIC: frames, route tables and transports."""

from jamwatch.oran.rmr.endpoint import RmrEndpoint
from jamwatch.oran.rmr.inbox import QueueLimits
from jamwatch.oran.rmr.indications import Indications
from jamwatch.oran.rmr.message import Message, MessageType
from jamwatch.oran.rmr.settings import RmrSettings
from jamwatch.oran.rmr.transport import Transport

__all__ = ["Indications", "Message", "MessageType", "QueueLimits", "RmrEndpoint", "RmrSettings", "Transport"]
