"""Which shard watches which node. Each shard works it out alone, and adding one moves nodes only to the new one."""

import hashlib
from functools import lru_cache


@lru_cache(maxsize=1 << 17)
def shard_of(node: str, shard_count: int) -> int:
    """Rendezvous hashing: the shard whose hash with the node's name is highest."""
    return max(range(shard_count), key=lambda shard: hashlib.sha256(f"{shard}/{node}".encode()).digest())
