"""Has caf's reporter join pytest or unittest when one is imported. It does nothing in any other program."""

import importlib.machinery
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))


def load(name: str, folders: "list[str]") -> "Any":
    """The module of that name in those folders, which need not be on the search path any more."""
    spec = importlib.machinery.PathFinder.find_spec(name, folders)
    if spec is None or spec.loader is None:
        return None
    from importlib.util import module_from_spec

    sys.modules[name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class AfterImport:
    """Hands each runner's module to the reporter, once Python has loaded it."""

    def __init__(self) -> None:
        self.reporters = {"_pytest.config": "caf_pytest", "unittest": "caf_unittest"}

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in self.reporters:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is None or not isinstance(
            spec.loader, importlib.machinery.SourceFileLoader
        ):
            return None
        execute = spec.loader.exec_module

        def execute_and_join(module: "ModuleType") -> None:
            execute(module)
            if "caf_report" not in sys.modules:
                load("caf_report", [HERE])
                load("caf_serve", [HERE])
            load(self.reporters[name], [HERE]).join(module)

        spec.loader.exec_module = execute_and_join  # type: ignore[method-assign]
        return spec


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
if "CAF_INSIDE_RUNNER" not in os.environ:
    sys.meta_path.insert(0, AfterImport())
# This file has hidden any other of its name.
load("sitecustomize", sys.path)
