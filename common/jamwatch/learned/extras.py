"""Libraries that the base install leaves out."""

from importlib.util import find_spec

from jamwatch.errors import InputError

_MODULES = {
    "serve": ("onnxruntime",),
    "ml": ("onnxruntime", "onnx", "sklearn", "skl2onnx", "onnxmltools", "xgboost", "lightgbm"),
    "dl": ("onnxruntime", "onnx", "torch", "onnxscript"),
}


def has_extra(extra: str) -> bool:
    return all(find_spec(module) for module in _MODULES[extra])


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise InputError(f'{purpose} needs the extra "{extra}": pip install ".[{extra}]"')
