"""Model files, named by their SHA-256."""

import hashlib
import re
from pathlib import Path

from jamwatch.service.files import write_atomically
from rapp_optimizer.errors import ConflictError, NotFoundError
from rapp_optimizer.store.folder import DataFolder


class ModelFiles:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder

    def add(self, content: bytes) -> str:
        sha256 = hashlib.sha256(content).hexdigest()
        self._folder.require_space(len(content))
        write_atomically(self._path(sha256), content)
        return sha256

    def path(self, sha256: str) -> Path:
        if re.fullmatch("[0-9a-f]{64}", sha256) and (path := self._path(sha256)).is_file():
            return path
        raise NotFoundError("there is no model with that SHA-256")

    def require_intact(self, sha256: str) -> None:
        path = self._path(sha256)
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
            raise ConflictError(f"{path} is missing or damaged: restore it, or compare again")

    def remove_if_older(self, sha256: str, before_s: float) -> bool:
        """A newer file is kept, because a comparison has just written it again and is about to propose it."""
        path = self._path(sha256)
        if is_older := path.is_file() and path.stat().st_mtime < before_s:
            path.unlink()
        return is_older

    def _path(self, sha256: str) -> Path:
        return self._folder.root / "models" / f"{sha256}.onnx"
