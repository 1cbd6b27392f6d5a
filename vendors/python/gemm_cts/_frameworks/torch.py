"""PyTorch, on any of its backends."""

import ctypes
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import torch

from .base import DTYPES, Framework, NoDevice


class Torch(Framework):
    takes_negative_strides = False
    capturing: Any = None

    def __init__(self, device: str | None, ordinal: int) -> None:
        super().__init__(device, ordinal)
        self.version = f"torch {torch.__version__}"
        kind = device or self.accelerator()
        self.backend = getattr(torch, kind, None)
        if not hasattr(self.backend, "is_available"):
            raise NoDevice(
                f"PyTorch has no backend `{kind}`; is its package installed?"
            )
        self.open(kind, self.backend, ordinal)

    @staticmethod
    def accelerator() -> str:
        built_for = (
            torch.accelerator.current_accelerator()
            if hasattr(torch, "accelerator")
            else None
        )
        kind = "cuda" if built_for is None else built_for.type
        return kind if getattr(torch, kind).is_available() else "cpu"

    def open(self, kind: str, backend: Any, ordinal: int) -> None:
        visible = backend.device_count() if backend.is_available() else 0
        if ordinal >= visible:
            raise NoDevice(
                f"there is no {kind} device {ordinal}; PyTorch sees {visible}"
            )
        self.device = torch.device("cpu" if kind == "cpu" else f"{kind}:{ordinal}")
        if kind == "cpu":
            return
        if hasattr(backend, "set_device"):
            backend.set_device(ordinal)
        model = (
            backend.get_device_name(ordinal)
            if hasattr(backend, "get_device_name")
            else kind
        )
        self.device_facts = {
            "model": model,
            "runtime": f"torch.{kind}",
            "visible": visible,
        }
        # Other makers' backends call themselves cuda too.
        self.address_space = (
            "cuda"
            if kind == "cuda" and model.startswith(("NVIDIA", "Tesla", "Quadro"))
            else None
        )

    def dtype(self, element: str) -> Any:
        if element in ("e2m1", "e2m3", "e3m2", "i4", "u4"):
            raise AttributeError("declare `packed=True`, and it arrives as bytes")
        return getattr(torch, DTYPES[element][0])

    def wrap(self, address: int, size: int) -> Any:
        if size == 0:
            return torch.empty(0, dtype=torch.uint8, device=self.device)
        if self.address_space == "host":
            # One type serves every size, since ctypes keeps each type that it has made.
            return torch.frombuffer(
                (ctypes.c_char * (1 << 62)).from_address(address),
                dtype=torch.uint8,
                count=size,
            )
        if self.address_space == "cuda":
            interface = {
                "version": 2,
                "typestr": "|u1",
                "shape": (size,),
                "data": (address, False),
            }
            return torch.as_tensor(
                SimpleNamespace(__cuda_array_interface__=interface), device=self.device
            )
        start = max(start for start in self.allocations if start <= address)
        return self.allocations[start][address - start :][:size]

    def new_buffer(self, size: int) -> tuple[int, Any]:
        buffer = torch.empty(size, dtype=torch.uint8, device=self.device)
        return buffer.data_ptr(), buffer

    def upload(self, buffer: Any, data: bytes) -> None:
        if data:
            buffer.copy_(torch.frombuffer(bytearray(data), dtype=torch.uint8))

    def download(self, buffer: Any) -> bytes:
        copy = buffer.cpu()
        return ctypes.string_at(copy.data_ptr(), copy.numel())

    def view(
        self,
        buffer: Any,
        element: str,
        shape: Sequence[int],
        strides: Sequence[int],
        first: int,
    ) -> Any:
        if 0 in shape:
            return torch.empty_strided(
                shape, strides, dtype=self.dtype(element), device=self.device
            )
        return buffer.view(self.dtype(element)).as_strided(shape, strides)

    def integers(self, values: Sequence[int]) -> Any:
        return torch.tensor(values, dtype=torch.int32, device=self.device)

    def store(self, view: Any, result: Any) -> None:
        view.copy_(result.detach())

    def synchronize(self) -> None:
        if self.backend and self.device_facts:
            self.backend.synchronize()

    def capture(self, work: Callable[[], None]) -> Callable[[], None]:
        # One stream for them all, since PyTorch keeps a workspace for each.
        self.capturing = self.capturing or torch.cuda.Stream()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self.capturing):
            work()
        with torch.cuda.graph(graph, stream=self.capturing):
            work()
        launch: Callable[[], None] = graph.replay
        return launch

    def settings(self) -> str:
        matmul = torch.backends.cuda.matmul
        flags = (
            "allow_fp16_reduced_precision_reduction",
            "allow_bf16_reduced_precision_reduction",
            "allow_fp16_accumulation",
        )
        allowed = [
            flag
            for flag in flags
            if self.device.type == "cuda" and getattr(matmul, flag, False)
        ]
        return ", ".join(
            [f"float32 matmul precision {self.float32_precision()}", *allowed]
        )

    def float32_precision(self) -> str:
        """ "ieee", "tf32" or "bf16"."""
        backend = (
            torch.backends.cuda if self.device.type == "cuda" else torch.backends.mkldnn
        )
        precision = getattr(getattr(backend, "matmul", None), "fp32_precision", None)
        if precision is None:
            return {"highest": "ieee", "high": "tf32", "medium": "bf16"}[
                torch.get_float32_matmul_precision()
            ]
        return "ieee" if precision == "none" else str(precision)

    def is_out_of_memory(self, error: BaseException) -> bool:
        is_on_host = "DefaultCPUAllocator: can't allocate memory" in str(error)
        return is_on_host or isinstance(
            error, (MemoryError, torch.cuda.OutOfMemoryError)
        )


ADAPTER: type[Framework] = Torch
