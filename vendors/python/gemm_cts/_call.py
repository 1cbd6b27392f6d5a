"""Loads a user's file, and makes one call of a function in it."""

import os
import sys
import types
from collections.abc import Callable
from typing import Any

from ._declare import Declaration
from ._frameworks.base import Framework


class WrongResult(Exception):
    """What a function returned cannot be the product."""


def load_file(file: str) -> None:
    """As `python FILE` would, but not as `__main__`."""
    name = os.path.splitext(os.path.basename(file))[0]
    module = types.ModuleType(name if name not in sys.modules else f"{name}_under_test")
    module.__file__ = file
    sys.modules[module.__name__] = module
    sys.path.insert(0, os.path.dirname(file))
    sys.argv = [file]
    with open(file, "rb") as source:
        code = compile(source.read(), file, "exec")
    exec(code, module.__dict__)  # noqa: S102


def make_call(
    declared: Declaration, framework: Framework, call: dict[str, Any]
) -> dict[str, Any]:
    """Each of the call's `arrays` is an address, an element type, a shape and strides. Its product goes to `out`.

    Returns the arguments that the function was given.
    """
    arguments, out = _arguments(declared, framework, call)
    try:
        _invoke(declared, framework, arguments, out)
    finally:
        # The function may have used any stream.
        framework.synchronize()
    return arguments


def record_call(
    declared: Declaration, framework: Framework, call: dict[str, Any]
) -> Callable[[], None]:
    """Captures the call into a graph and runs that once, with the sizes of any groups in reverse order.

    Returns what replays it with their real sizes.
    """
    ends = call["offsets"]
    starts = [0, *(ends or [])][:-1]
    others = ends and [ends[-1] - start for start in reversed(starts)]
    arguments, out = _arguments(declared, framework, call | {"offsets": others})
    launch = framework.capture(lambda: _invoke(declared, framework, arguments, out))

    def replay(offsets: list[int] | None = ends) -> None:
        if offsets:
            framework.store(arguments["offsets"], framework.integers(offsets))
        launch()
        framework.synchronize()

    replay(others)
    return replay


def _arguments(
    declared: Declaration, framework: Framework, call: dict[str, Any]
) -> tuple[dict[str, Any], Any]:
    """Also gives the view that takes the product."""
    views = {name: framework.array(*array) for name, array in call["arrays"].items()}
    arguments = {
        name: framework.argument(view)
        for name, view in views.items()
        if name != "out" or "out" in declared.description["parameters"]
    }
    for name, value in call["scalars"].items():
        arguments[name] = complex(*value) if isinstance(value, list) else value
    if call["offsets"] is not None:
        arguments["offsets"] = framework.integers(call["offsets"])
    return arguments, views["out"]


def _invoke(
    declared: Declaration, framework: Framework, arguments: dict[str, Any], out: Any
) -> None:
    result = declared.function(**arguments)
    if "out" not in arguments:
        _check_result(result, out)
        framework.store(out, result)


def _check_result(result: Any, out: Any) -> None:
    """Copying would broadcast a wrong shape, and round a wrong type."""
    if not hasattr(result, "shape") or not hasattr(result, "dtype"):
        raise WrongResult(
            f"it returned {type(result).__name__}; it must return the product, or have a parameter `out`"
        )
    if tuple(result.shape) != tuple(out.shape) or result.dtype != out.dtype:
        raise WrongResult(
            f"it returned {result.dtype} of shape {tuple(result.shape)}, "
            f"and the product is {out.dtype} of shape {tuple(out.shape)}"
        )
