"""The first code that an interpreter runs. It makes gemm_cts importable from the sources that the binary carries."""

import importlib.abc
import importlib.machinery
import os
import sys
import types
from collections.abc import Sequence


class EmbeddedImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports the binary's gemm_cts in preference to an installed one, which may be of another version."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def file(self, name: str) -> str | None:
        stem = name.replace(".", "/")
        return next(
            (
                file
                for file in (f"{stem}.py", f"{stem}/__init__.py")
                if file in self.sources
            ),
            None,
        )

    def find_spec(
        self,
        name: str,
        path: Sequence[str] | None,
        target: types.ModuleType | None = None,
    ) -> importlib.machinery.ModuleSpec | None:
        file = self.file(name)
        if file is None:
            return None
        return importlib.machinery.ModuleSpec(
            name, self, is_package=file.endswith("__init__.py")
        )

    def exec_module(self, module: types.ModuleType) -> None:
        file = self.file(module.__name__) or ""
        exec(compile(self.sources[file], f"<{file}>", "exec"), module.__dict__)  # noqa: S102


def start(sources: dict[str, str], place: int | None) -> None:
    # `python -c` would import from the current folder, where any file could stand in for a module.
    sys.path[:] = filter(None, sys.path)
    sys.meta_path.insert(0, EmbeddedImporter(sources))
    serve = importlib.import_module("gemm_cts._serve")
    if place is None:
        serve.serve_as_child()
    else:
        # gemm-cts put conda's lib folder first to replace the interpreter's RPATH. Child processes must not inherit it.
        first, _, rest = os.environ.get("LD_LIBRARY_PATH", "").partition(":")
        if first == os.path.join(sys.base_prefix, "lib") and os.path.isdir(
            os.path.join(sys.base_prefix, "conda-meta")
        ):
            os.environ["LD_LIBRARY_PATH"] = rest
        serve.serve_in_process(place)
