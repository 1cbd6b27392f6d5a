"""The decorator by which a function says which products it computes."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

FRAMEWORKS = ("numpy", "torch", "jax", "cupy")
PARAMETERS = (
    "a",
    "b",
    "out",
    "c",
    "alpha",
    "beta",
    "bias",
    "scale_a",
    "scale_b",
    "scale_d",
    "zero_a",
    "zero_b",
    "activation",
    "aux",
    "amax",
    "offsets",
)
LAYOUTS = ("any", "row-or-col", "row", "col", "contiguous")


class Unsupported(Exception):
    """Raise this to decline a call. Its point is then skipped, where any other exception fails it."""


@dataclass
class Declaration:
    function: Callable[..., Any]
    framework: str
    # What gemm-cts is told.
    description: dict[str, Any]


DECLARED: list[Declaration] = []


def kernel(
    *,
    types: str | Iterable[str],
    framework: str,
    layouts: str | Mapping[str, str] = "any",
    alignment: int = 1,
    multiples: Mapping[str, int] | None = None,
    batches: bool = False,
    scaling: str | Iterable[str] = (),
    scale_type: str | None = None,
    packed: bool = False,
    graphs: bool = False,
    arithmetic: Mapping[str, Any] | Sequence[Mapping[str, Any]] = (),
    name: str | None = None,
) -> Callable[[Function], Function]:
    """Declares a function that computes `a @ b`, and returns it unchanged.

    Args:
        types: One type or several, such as "f16, bf16" or "e4m3-to-bf16". TF32 is "tf32".
        framework: Whose arrays it takes: "numpy", "torch", "jax" or "cupy".
        layouts: "any", "row-or-col", "row", "col" or "contiguous", for all or by "a", "b" and "out".
        alignment: Bytes that divide each matrix's address and its strides.
        multiples: What "m", "n" and "k" must be multiples of.
        batches: The matrices have a leading batch dimension.
        scaling: The blocks that `scale_a` and `scale_b` are for, such as "row" or "1x128,128x128"; or a list of such.
        scale_type: Their type, if it is not the usual one: e8m0 for "1x32", e4m3 for "1x16", and otherwise f32.
        packed: An input of fewer than 8 bits arrives as bytes that hold several elements, the first in the low bits.
        graphs: It can be captured into a CUDA graph, and so is also tested in one. Only for "torch".
        arithmetic: One rule of a profile's `arithmetic`, such as {"accumulator_bits": 14}, or several.
        name: Its name in ids, if not the function's.
    """
    _expect("framework", [framework], FRAMEWORKS)
    if graphs and framework != "torch":
        raise ValueError('only a function of "torch" can declare `graphs`')
    if isinstance(layouts, str):
        layouts = dict.fromkeys(("a", "b", "out"), layouts)
    _expect("key of layouts", layouts, ("a", "b", "out"))
    _expect("layout", layouts.values(), LAYOUTS)
    multiples = multiples or {}
    _expect("key of multiples", multiples, ("m", "n", "k"))
    if not all(
        isinstance(each, int) and each > 0 for each in (alignment, *multiples.values())
    ):
        raise ValueError("alignment and multiples are whole numbers from 1")
    description = {
        "types": (types if isinstance(types, str) else " ".join(types))
        .replace(",", " ")
        .split(),
        "layouts": [layouts.get(matrix, "any") for matrix in ("a", "b", "out")],
        "alignment": alignment,
        "multiples": [multiples.get(size, 1) for size in "mnk"],
        "batches": bool(batches),
        "scaling": [scaling] if isinstance(scaling, str) else list(scaling),
        "scale_type": scale_type,
        "packed": bool(packed),
        "graphs": bool(graphs),
        "arithmetic": [
            dict(rule)
            for rule in (
                [arithmetic] if isinstance(arithmetic, Mapping) else arithmetic
            )
        ],
    }

    def declare(function: Function) -> Function:
        parameters = _parameters(function, batches)
        if description["scaling"] and not {"scale_a", "scale_b"} & set(parameters):
            raise TypeError("with a `scaling`, it needs `scale_a`, `scale_b` or both")
        own = {"name": name or function.__name__, "parameters": parameters}
        DECLARED.append(Declaration(function, framework, description | own))
        return function

    return declare


def _expect(what: str, given: Iterable[str], known: Sequence[str]) -> None:
    for word in given:
        if word not in known:
            raise ValueError(
                f"unknown {what} {word!r}; expected one of {', '.join(known)}"
            )


def _parameters(function: Callable[..., Any], batches: bool) -> dict[str, bool]:
    """The parameters that gemm-cts knows, each with whether it may be left out."""
    known = {}
    for name, parameter in inspect.signature(function).parameters.items():
        is_optional = parameter.default is not parameter.empty
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError(
                f"its arguments are passed by name, so `{name}` cannot be positional-only"
            )
        if name in PARAMETERS:
            known[name] = is_optional
        elif not is_optional and parameter.kind not in (
            parameter.VAR_POSITIONAL,
            parameter.VAR_KEYWORD,
        ):
            raise TypeError(
                f"`{name}` needs a default, since it is none of {', '.join(PARAMETERS)}"
            )
    if "a" not in known or "b" not in known:
        raise TypeError("the function needs the parameters `a` and `b`")
    if "c" in known and "beta" not in known:
        raise TypeError("`c` is the matrix that `beta` scales; call the output `out`")
    if "beta" in known and "c" not in known and "out" not in known:
        raise TypeError("`beta` needs `c`, or `out` to accumulate into")
    if "aux" in known and "activation" not in known:
        raise TypeError("`aux` takes the argument of an `activation`, which it lacks")
    if "offsets" in known and batches:
        raise TypeError("a function with `offsets` takes groups, and no batches")
    return known
