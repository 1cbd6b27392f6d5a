"""The end of a reproducer: it lays out the bytes of a case, calls the function, and checks what the call left."""

import ctypes
import faulthandler
import math
import mmap
import struct
import sys
import zlib
from typing import Any

from ._call import make_call, record_call
from ._declare import DECLARED, Declaration, Unsupported
from ._frameworks.base import Framework

GUARD = 2 << 20
MAP_NORESERVE = 0x4000
MAPPINGS: list[mmap.mmap] = []


def protect(address: int, size: int, rights: int) -> None:
    if ctypes.CDLL(None).mprotect(
        ctypes.c_void_p(address), ctypes.c_size_t(size), rights
    ):
        raise OSError("mprotect failed")


def allocate(framework: Framework, capacity: int) -> int:
    """On the host, the memory lies between pages that cannot be touched."""
    if framework.address_space != "host":
        return framework.allocate(capacity)
    MAPPINGS.append(
        mmap.mmap(-1, capacity + 2 * GUARD, flags=mmap.MAP_PRIVATE | MAP_NORESERVE)
    )
    start = ctypes.addressof(ctypes.c_char.from_buffer(MAPPINGS[-1]))
    protect(start, GUARD, 0)
    protect(start + GUARD + capacity, GUARD, 0)
    return start + GUARD


def decode(tensor: dict[str, Any], data: bytearray, at: int) -> complex:
    """A tensor of FP8 comes with the value of each code."""
    element = tensor["element"]
    if "values" in tensor:
        return complex(float(tensor["values"][data[at]]))
    if element == "bf16":
        return complex(*struct.unpack("<f", b"\0\0" + data[at : at + 2]))
    code = {"f64": "d", "f32": "f", "f16": "e", "cf64": "dd", "cf32": "ff", "i32": "i"}[
        element
    ]
    return complex(*struct.unpack_from("<" + code, data, at))


def is_right(
    got: complex, expected: complex, tolerance: float, is_complex: bool
) -> bool:
    def is_finite(value: complex) -> bool:
        return math.isfinite(value.real) and math.isfinite(value.imag)

    if math.isnan(tolerance):
        return True
    if is_finite(expected):
        return (
            abs(got.real - expected.real) <= tolerance
            and abs(got.imag - expected.imag) <= tolerance
        )
    if is_complex:
        return not is_finite(got)
    return got.real == expected.real or (
        math.isnan(got.real) and math.isnan(expected.real)
    )


def elements(tensor: dict[str, Any]) -> list[tuple[Any, ...]]:
    """Each element of an output: its offset, size, indices, true value and tolerance. An input has none."""
    if "expected" not in tensor:
        return []
    size, axis, each = tensor["expected"]["size"], tensor["expected"]["axis"], []
    for start, first, count, *numbers in tensor["expected"]["spans"]:
        for step in range(count):
            place = list(first)
            place[axis] += step
            each.append((start + step * size, size, place, *numbers))
    return each


def faults(
    declared: Declaration, framework: Framework, trial: dict[str, Any]
) -> list[str]:
    """A tensor's `pieces` say where each stretch of its image lies: in its memory, and from where to where in the image."""
    tensors, found = trial["tensors"], []
    starts = {name: allocate(framework, tensors[name]["capacity"]) for name in tensors}
    images = {
        name: zlib.decompress(bytes.fromhex(tensors[name]["image"])) for name in tensors
    }

    def upload(name: str, image: bytes) -> None:
        for offset, begin, end in tensors[name]["pieces"]:
            buffer = framework.wrap(starts[name] + offset, end - begin)
            framework.upload(buffer, image[begin:end])

    def download(name: str) -> bytearray:
        image = bytearray(images[name])
        for offset, begin, end in tensors[name]["pieces"]:
            buffer = framework.wrap(starts[name] + offset, end - begin)
            image[begin:end] = framework.download(buffer)
        return image

    def placed(call: dict[str, Any]) -> dict[str, Any]:
        arrays = {
            name: [starts[of] + offset, *rest]
            for name, ((of, offset), *rest) in call["arrays"].items()
        }
        return call | {"arrays": arrays}

    if trial["graph"]:
        for name, image in images.items():
            upload(name, b"\xff" * len(image))
        replay = record_call(declared, framework, placed(trial["calls"][0]))
    for name, tensor in tensors.items():
        upload(name, images[name])
        if framework.address_space == "host" and "expected" not in tensor:
            protect(starts[name], tensor["capacity"], mmap.PROT_READ)
    if part := trial["sub_batch"]:
        make_call(declared, framework, placed(part["call"]))
        alone = download(part["output"])
        upload(part["output"], images[part["output"]])
    if trial["graph"]:
        replay()
    else:
        for call in trial["calls"]:
            make_call(declared, framework, placed(call))
    if part:
        whole = download(part["output"])
        for at, size, place, *_ in elements(tensors[part["output"]])[: part["count"]]:
            if whole[at : at + size] != alone[at : at + size]:
                found.append(f"out{place} has other bits in a smaller batch")
    for name, tensor in tensors.items():
        now, parameter = download(name), "out" if name in ("C", "D") else name
        for at, size, place, real, imaginary, tolerance in elements(tensor):
            got, expected = (
                decode(tensor, now, at),
                complex(float(real), float(imaginary)),
            )
            is_complex = tensor["element"].startswith("c")
            if not is_right(got, expected, float(tolerance), is_complex):
                shown = (got, expected) if is_complex else (got.real, expected.real)
                found.append(f"{parameter}{place} is {shown[0]}, expected {shown[1]}")
            now[at : at + size] = images[name][at : at + size]
        if now != images[name]:
            found.append(
                f"the call changed {name}"
                + (" outside the output" if "expected" in tensor else "")
            )
    return found


def reproduce(
    framework: Framework, name: str, trials: list[dict[str, Any]], repeat: int
) -> None:
    """Exits with 1 if the function is wrong, and with 2 if it declines. A stray access ends in a traceback."""
    faulthandler.enable()
    declared = next(each for each in DECLARED if each.description["name"] == name)
    for trial in trials * repeat:
        try:
            found = faults(declared, framework, trial)
        except Unsupported as declined:
            print(f"{name} declines the call: {declined}")
            sys.exit(2)
        if found:
            print(
                *found[:10], f"FAULT: {name} is wrong; errors: {len(found)}", sep="\n"
            )
            sys.exit(1)
        MAPPINGS.clear()
        framework.allocations.clear()
    print(f"ok: {name} is right")
