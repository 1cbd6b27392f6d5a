"""Answers a worker's requests. Each request and each reply is JSON, with some plain bytes beside it."""

import ctypes
import importlib
import json
import os
import platform
import socket
import struct
import sys
import traceback
from collections.abc import Callable
from typing import Any

from ._call import WrongResult, load_file, make_call, record_call
from ._declare import DECLARED, Declaration, Unsupported
from ._frameworks.base import Framework, NoDevice

# gemm-cts keeps 1000 bytes of what a call prints.
LONGEST_TRACEBACK = 900
# These have thousands of modules between them, and are known by their versions and their shared libraries.
FRAMEWORK_PACKAGES = {
    "numpy",
    "scipy",
    "sympy",
    "mpmath",
    "torch",
    "triton",
    "jax",
    "jaxlib",
    "cupy",
    "cupyx",
}


class UserError(Exception):
    """Its message says all that the user needs, so no traceback is shown."""


class Server:
    def __init__(self) -> None:
        self.functions: list[Declaration] = []
        self.frameworks: dict[str, Framework] = {}
        self.arguments: dict[str, Any] = {}
        self.replay: Callable[[], None] | None = None

    @property
    def memory(self) -> Framework:
        """The frameworks of one file share an address space, so any of them can allocate and copy."""
        return next(iter(self.frameworks.values()))

    def answer(self, text: bytes, data: bytes) -> tuple[bytes, bytes]:
        request = json.loads(text)
        operation = request.pop("operation")
        reply: dict[str, Any]
        try:
            value = getattr(self, operation)(
                **request, **({"data": data} if operation == "upload" else {})
            )
            reply, data = (
                ({"ok": None}, value)
                if isinstance(value, bytes)
                else ({"ok": value}, b"")
            )
        except BaseException as error:  # noqa: BLE001
            reply, data = self.explain(error, is_opening=operation == "open"), b""
        for stream in sys.__stdout__, sys.__stderr__:
            if stream and not stream.closed:
                stream.flush()
        return json.dumps(reply, default=repr).encode(), data

    def explain(self, error: BaseException, is_opening: bool) -> dict[str, str]:
        words = str(error).encode(errors="replace").decode()
        if isinstance(error, Unsupported) and not is_opening:
            return {"declined": words or "the function raised Unsupported"}
        if isinstance(error, NoDevice):
            return {"no-device": words}
        if isinstance(error, (UserError, WrongResult)):
            return {"failed": words}
        summary = f"{type(error).__name__}: {words}".removesuffix(": ")
        if any(
            framework.is_out_of_memory(error) for framework in self.frameworks.values()
        ):
            return {"out-of-memory": summary}
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith("<")]
        lines = "".join(
            traceback.format_list(theirs) + traceback.format_exception_only(error)
        )
        trace = f"Traceback (most recent call last):\n{lines}"
        if is_opening:
            if isinstance(error, ModuleNotFoundError):
                trace += f"The interpreter is {sys.executable}; --interpreter chooses another."
            return {"failed": trace.encode(errors="replace").decode().rstrip()}
        half = LONGEST_TRACEBACK // 2
        trace = (
            trace
            if len(trace) <= LONGEST_TRACEBACK
            else f"{trace[:half]}\n...\n{trace[-half:]}"
        )
        os.write(2, trace.encode(errors="replace"))
        where = (
            f" at {os.path.basename(theirs[0].filename)}:{theirs[0].lineno}"
            if theirs
            else ""
        )
        return {"failed": f"it raised an exception{where}: {summary}"}

    def open(
        self, file: str | None, vendor: str | None, ordinal: int
    ) -> dict[str, Any]:
        device = os.environ.get("GEMM_CTS_DEVICE") or None
        if vendor:
            framework = self.open_framework(vendor, device, ordinal)
            importlib.import_module(f"gemm_cts._vendors.{vendor}").declare(framework)
        elif file:
            load_file(file)
        wanted = os.environ.get("GEMM_CTS_FUNCTIONS")
        self.functions = [
            each
            for each in DECLARED
            if not wanted or each.description["name"] in wanted.split(",")
        ]
        if not self.functions:
            named = f" named {wanted}" if wanted else ""
            raise UserError(
                f"it has no function{named} that is decorated with @gemm_cts.kernel(...) at its top level"
            )
        names = {each.framework for each in self.functions}
        for name in sorted(names - set(self.frameworks)):
            self.open_framework(
                name, device or ("cpu" if "numpy" in names else None), ordinal
            )
        if (
            len(
                {
                    (each.address_space, each.device_facts is None)
                    for each in self.frameworks.values()
                }
            )
            > 1
        ):
            raise UserError(
                f"{' and '.join(sorted(names))} cannot share memory here; give each a file of its own"
            )
        versions = [each.version for each in self.frameworks.values()]
        return {
            "version": ", ".join([*versions, f"Python {platform.python_version()}"]),
            "settings": ", ".join(
                filter(None, (each.settings() for each in self.frameworks.values()))
            )
            or None,
            "address_space": self.memory.address_space,
            "device": self.memory.device_facts,
            "sources": self.sources() if file else [],
            "functions": [self.describe(each) for each in self.functions],
        }

    @staticmethod
    def sources() -> list[str]:
        """The files of the modules that the user's file has imported, since its kernels may be in any of them."""
        others = sys.stdlib_module_names | FRAMEWORK_PACKAGES
        modules = [
            module
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] not in others
        ]
        files = (getattr(module, "__dict__", {}).get("__file__") for module in modules)
        return [
            os.path.realpath(file)
            for file in files
            if isinstance(file, str) and os.path.isfile(file) and file.isprintable()
        ]

    def open_framework(self, name: str, device: str | None, ordinal: int) -> Framework:
        try:
            module = importlib.import_module(f"gemm_cts._frameworks.{name}")
        except ModuleNotFoundError as error:
            raise UserError(
                f"{error.name} is not installed for {sys.executable}; --interpreter chooses another Python"
            ) from None
        self.frameworks[name] = module.ADAPTER(device, ordinal)
        return self.frameworks[name]

    def describe(self, declared: Declaration) -> dict[str, Any]:
        framework = self.frameworks[declared.framework]
        own = declared.description
        for output in "out", "aux", "amax":
            if framework.copies and output in own["parameters"]:
                raise UserError(
                    f"{own['name']}: an array of {declared.framework} cannot be written as `{output}`"
                )
        function = own | {
            "framework": declared.framework,
            "negative_strides": framework.takes_negative_strides,
        }
        return own | {"function": function, "copies": framework.copies}

    def need_types(self, function: int, elements: list[str]) -> None:
        """Otherwise a missing package would look like a fault at every point."""
        name = self.functions[function].framework
        for element in elements:
            try:
                self.frameworks[name].dtype(element)
            except (ImportError, AttributeError) as error:
                raise UserError(f"{name} has no {element} here: {error}") from None

    def call(self, function: int, **call: Any) -> None:
        declared = self.functions[function]
        self.arguments = {}
        self.arguments = make_call(declared, self.frameworks[declared.framework], call)

    def record(self, function: int, **call: Any) -> None:
        declared = self.functions[function]
        self.replay = record_call(declared, self.frameworks[declared.framework], call)

    def repeat(self, function: int) -> None:
        """For timing: the last call again, without making its arguments or copying its result."""
        declared = self.functions[function]
        self.frameworks[declared.framework].wait_for(
            declared.function(**self.arguments)
        )

    def allocate(self, size: int) -> int:
        return self.memory.allocate(size)

    def free(self, address: int) -> None:
        del self.memory.allocations[address]

    def upload(self, address: int, data: bytes) -> None:
        self.memory.upload(self.memory.wrap(address, len(data)), data)

    def download(self, address: int, size: int) -> bytes:
        return self.memory.download(self.memory.wrap(address, size))


# A message is the lengths of its JSON and of its bytes, and then both.
HEADER = struct.Struct("=QQ")
# The C callback and its last reply, which the worker still uses after Python has returned.
KEPT: dict[str, Any] = {}


def serve_in_process(place: int) -> None:
    """Stores at `place` the address of a C function that takes a message and returns one, which lasts until the next."""
    server = Server()

    def answer(message: int) -> int:
        text_size, data_size = HEADER.unpack(ctypes.string_at(message, HEADER.size))
        start = message + HEADER.size
        request = ctypes.string_at(start, text_size)
        text, data = server.answer(
            request, bytes((ctypes.c_char * data_size).from_address(start + text_size))
        )
        KEPT["reply"] = HEADER.pack(len(text), len(data)) + text + data
        return ctypes.cast(KEPT["reply"], ctypes.c_void_p).value or 0

    KEPT["callback"] = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(answer)
    ctypes.c_void_p.from_address(place).value = ctypes.cast(
        KEPT["callback"], ctypes.c_void_p
    ).value


def serve_as_child() -> None:
    """Takes the worker's socket from standard input."""
    server, stream = Server(), socket.socket(fileno=os.dup(0)).makefile("rwb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    while header := stream.read(HEADER.size):
        text, data = server.answer(
            *(stream.read(size) for size in HEADER.unpack(header))
        )
        stream.write(HEADER.pack(len(text), len(data)) + text + data)
        stream.flush()
