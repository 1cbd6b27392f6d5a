"""What gemm-cts needs of a framework."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

# The name that the frameworks share, and the bytes of an element.
DTYPES = {
    "f64": ("float64", 8),
    "f32": ("float32", 4),
    "f16": ("float16", 2),
    "bf16": ("bfloat16", 2),
    "cf64": ("complex128", 16),
    "cf32": ("complex64", 8),
    "i32": ("int32", 4),
    "i8": ("int8", 1),
    "u8": ("uint8", 1),
    "e4m3": ("float8_e4m3fn", 1),
    "e5m2": ("float8_e5m2", 1),
    "e4m3fnuz": ("float8_e4m3fnuz", 1),
    "e5m2fnuz": ("float8_e5m2fnuz", 1),
    "e8m0": ("float8_e8m0fnu", 1),
    "e2m1": ("float4_e2m1fn", 1),
    "e2m3": ("float6_e2m3fn", 1),
    "e3m2": ("float6_e3m2fn", 1),
    "i4": ("int4", 1),
    "u4": ("uint4", 1),
}


class NoDevice(Exception):
    """The framework has no such device here."""


class Framework(ABC):
    """A buffer is a one-dimensional array of bytes."""

    # "host" or "cuda" if it can make a buffer at any such address. Otherwise it must allocate the memory itself.
    address_space: str | None = "host"
    takes_negative_strides = True
    # The functions get copies of the matrices.
    copies = False
    # Its device's `model`, `runtime` and `visible` count; None for the CPU.
    device_facts: dict[str, Any] | None = None
    version = ""

    def __init__(self, device: str | None, ordinal: int) -> None:
        """`device` is a name such as "cpu" or "cuda", or None for the framework's accelerator if it has one."""
        self.allocations: dict[int, Any] = {}

    @abstractmethod
    def dtype(self, element: str) -> Any: ...

    @abstractmethod
    def wrap(self, address: int, size: int) -> Any:
        """The buffer at an address."""

    @abstractmethod
    def new_buffer(self, size: int) -> tuple[int, Any]:
        """Gives its address too."""

    @abstractmethod
    def upload(self, buffer: Any, data: bytes) -> None: ...

    @abstractmethod
    def download(self, buffer: Any) -> bytes: ...

    @abstractmethod
    def view(
        self,
        buffer: Any,
        element: str,
        shape: Sequence[int],
        strides: Sequence[int],
        first: int,
    ) -> Any:
        """`strides` and `first` count elements."""

    @abstractmethod
    def integers(self, values: Sequence[int]) -> Any:
        """An array of int32."""

    def argument(self, view: Any) -> Any:
        """What a function is given for a view."""
        return view

    def store(self, view: Any, result: Any) -> None:
        view[...] = result

    def synchronize(self) -> None:
        """Waits for all the device's streams."""

    def capture(self, work: Callable[[], None]) -> Callable[[], None]:
        """Records what `work` launches as a graph, and gives what launches that."""
        raise NotImplementedError

    def wait_for(self, result: Any) -> None:
        self.synchronize()

    def settings(self) -> str | None:
        """The settings that decide the precision of its own products."""
        return None

    def is_out_of_memory(self, error: BaseException) -> bool:
        return isinstance(error, MemoryError)

    def allocate(self, size: int) -> int:
        """Gives an address that is a multiple of 256."""
        address, buffer = self.new_buffer(size + 256)
        padding = -address % 256
        self.allocations[address + padding] = buffer[padding : padding + size]
        return address + padding

    def array(
        self, address: int, element: str, shape: Sequence[int], strides: Sequence[int]
    ) -> Any:
        """`address` is that of the element whose indices are all 0."""
        reaches = [
            (length - 1) * stride for length, stride in zip(shape, strides, strict=True)
        ]
        before, span = (
            -sum(reach for reach in reaches if reach < 0),
            sum(map(abs, reaches)) + 1,
        )
        if 0 in shape:
            before = span = 0
        size = DTYPES[element][1]
        return self.view(
            self.wrap(address - before * size, span * size),
            element,
            shape,
            strides,
            before,
        )
