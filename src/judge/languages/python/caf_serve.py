"""Once the tests are collected, forks for each request of `mutants/server.rs`, and gives the child the mutant's code."""

import json
import os
from types import CodeType, FunctionType

from caf_report import Start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

# Tests may replace these.
write, leave, to_json = os.write, os._exit, json.JSONEncoder().encode


def serve(
    start: Start, tests: "dict[Any, Any]", run: "Callable[[list[Any]], None]"
) -> None:
    """`tests` are by their file and titles. `run` stops at the first failure. This never returns."""
    import gc
    import random
    import socket
    import threading

    # A fork would lose the other threads.
    if threading.active_count() > 1:
        leave(0)
    functions = Functions(gc.get_objects())
    # Else each fork would copy all memory, only to look for garbage in it.
    getattr(gc, "freeze", gc.collect)()
    seed = random.getstate()
    link = socket.socket(socket.AF_UNIX)
    link.connect(start.server or "")
    for line in link.makefile(encoding="utf-8"):
        request = json.loads(line)
        if request["path"]:
            functions.note_original(request["path"], request["original"])
        reading, writing = os.pipe()
        if os.fork() == 0:
            try:
                random.setstate(seed)
                write(
                    writing,
                    to_json(answer(start, request, tests, run, functions)).encode(),
                )
            finally:
                leave(0)
        os.wait()
        # With no answer, the line is empty.
        write(writing, b"\n")
        link.sendall(os.read(reading, 1 << 16))
        os.close(reading)
        os.close(writing)
    leave(0)


def answer(
    start: Start,
    request: "dict[str, Any]",
    tests: "dict[Any, Any]",
    run: "Callable[[list[Any]], None]",
    functions: "Functions",
) -> "dict[str, Any]":
    wanted = [(test["file"], *test["titles"]) for test in request["tests"]]
    try:
        if request["path"]:
            functions.renew(request["path"])
    except SyntaxError:
        return {
            "ran": 0,
            "passed": 0,
            "failure": {"file": None, "titles": [], "outcome": "Unloadable"},
        }
    results: list[dict[str, Any]] = []
    start.kept = results
    run([tests[key] for key in wanted])
    outcomes = [result["outcome"] for result in results]
    said = {"ran": len(wanted), "passed": outcomes.count("Passed")}
    if "Failed" not in outcomes:
        return said
    failed = results[outcomes.index("Failed")]["id"]
    key = (failed["file"], *failed["titles"])
    said["ran"] = wanted.index(key) + 1 if key in wanted else len(wanted)
    return {**said, "failure": {**failed, "outcome": "Failed"}}


def identity(path: str) -> "tuple[int, int] | None":
    """A file may have several paths."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_dev, found.st_ino


class Functions:
    """Those that exist at the fork, by their files. A module that is loaded later reads the mutant from its file."""

    def __init__(self, objects: "list[Any]") -> None:
        by_name: dict[str, list[FunctionType]] = {}
        for one in objects:
            if type(one) is FunctionType:
                by_name.setdefault(one.__code__.co_filename, []).append(one)
        self.originals: dict[str, CodeType] = {}
        self.by_file: dict[Any, list[FunctionType]] = {}
        for name, functions in by_name.items():
            self.by_file.setdefault(identity(name), []).extend(functions)

    def note_original(self, path: str, text: str) -> None:
        functions = self.by_file.get(identity(path))
        if functions and path not in self.originals:
            self.originals[path] = compiled(text.encode(), functions[0])

    def renew(self, path: str) -> None:
        """It raises for a function that is not as its file spells it, and then caf starts the runner anew."""
        functions = self.by_file.get(identity(path))
        if not functions:
            return
        with open(path, "rb") as file:
            new = compiled(file.read(), functions[0])
        versions = dict(pairs(self.originals[path], new))
        for function in functions:
            function.__code__ = versions[function.__code__]


def compiled(text: bytes, function: FunctionType) -> CodeType:
    """`text` as the file of `function`."""
    return compile(text, function.__code__.co_filename, "exec", dont_inherit=True)


def pairs(old: CodeType, new: CodeType) -> "Iterator[tuple[CodeType, CodeType]]":
    """Each piece of code in `old`, with what it has become."""
    yield old, new
    later = [one for one in new.co_consts if isinstance(one, CodeType)]
    for inner in old.co_consts:
        if isinstance(inner, CodeType):
            same = next((one for one in later if one.co_name == inner.co_name), None)
            if same:
                later.remove(same)
                yield from pairs(inner, same)
