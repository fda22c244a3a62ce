"""A stand-in for OSC's RIC platform, with the real parts' contracts and quirks."""

from e2_sim.platform.e2mgr import RanFunction
from e2_sim.platform.e2term import Link
from e2_sim.platform.ric import Platform
from e2_sim.platform.settings import PlatformSettings

__all__ = ["Link", "Platform", "PlatformSettings", "RanFunction"]
