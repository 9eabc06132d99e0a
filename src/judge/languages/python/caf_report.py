"""One start of a runner, as `starts/instructions.rs` describes it. The report has a line of JSON for each event."""

import itertools
import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
MESSAGE_LENGTH = 1000
# Tests may replace these.
write, to_json, real_path = os.write, json.JSONEncoder().encode, os.path.realpath


class Start:
    # While one runs, a runner that its tests start is not the project's.
    current: "Start | None" = None

    @classmethod
    def begin(cls, runner: str) -> "Start | None":
        """None inside another runner, or outside the project."""
        if cls.current:
            return None
        with open(os.path.join(FOLDER, "instructions.json"), encoding="utf-8") as file:
            instructions = json.load(file)
        if (os.getcwd() + os.sep).startswith(instructions["root"] + os.sep):
            cls.current = cls(runner, instructions)
        return cls.current

    def __init__(self, runner: str, instructions: "dict[str, Any]") -> None:
        self.root: str = instructions["root"]
        self.verbatim: bool = instructions["verbatim"]
        self.most_failures: int | None = instructions["most_failures"]
        self.known_paths: dict[str, str | None] = {}
        start = self.announce(runner)
        only = [one for one in instructions["only"] if one["start"] in (None, start)]
        # The project's own command is narrowed, so its arguments name more than is wanted.
        self.is_narrowed = any(one["start"] for one in instructions["only"])
        self.is_unwanted = self.is_narrowed and not only
        self.files: list[str] = (
            only[0]["selection"]["files"] if only and self.is_narrowed else []
        )
        tests = only[0]["selection"]["tests"] if only else []
        self.tests = {(test["file"], "".join(test["titles"][-1:])) for test in tests}
        # The socket on which caf will ask for tests, in place of one run of all.
        self.server = None if self.is_unwanted else os.environ.pop("CAF_SERVER", None)
        # While a request is served, the results go here.
        self.kept: list[dict[str, Any]] | None = None
        leave_environment()

    def announce(self, runner: str) -> "dict[str, Any]":
        folder = os.getcwd()[len(self.root) + 1 :]
        start: dict[str, Any] = {"runner": runner, "dir": folder, "earlier": 0}
        for number in itertools.count():
            name = os.path.join(FOLDER, "starts", f"caf-test-report-{number}")
            try:
                with open(name + ".start", "x", encoding="utf-8") as file:
                    file.write(to_json(start))
            except FileExistsError:
                with open(name + ".start", encoding="utf-8") as file:
                    other = json.loads(file.read() or "{}")
                start["earlier"] += (other.get("runner"), other.get("dir")) == (
                    runner,
                    folder,
                )
                continue
            self.report = os.open(
                name + ".json", os.O_WRONLY | os.O_CREAT | os.O_APPEND
            )
            break
        return start

    def from_root(self, path: object) -> "str | None":
        """None for what lies outside the project."""
        text = str(path)
        if text not in self.known_paths:
            # A test file may be a link, and is then known by its own name.
            forms = [os.path.abspath(text), real_path(text)] if path else []
            inside = [
                form[len(self.root) + 1 :]
                for form in forms
                if form.startswith(self.root + os.sep)
            ]
            self.known_paths[text] = inside[0] if inside else None
        return self.known_paths[text]

    def wants(self, path: object, titles: "list[str]") -> bool:
        file = self.from_root(path)
        if self.is_unwanted or (self.files and file not in self.files):
            return False
        names = ["", *titles, *(title.split("[")[0] for title in titles)]
        return not self.tests or any((file, name) in self.tests for name in names)

    def result(
        self,
        outcome: str,
        path: object,
        titles: "list[str]",
        defined_in: object = None,
        failure: "tuple[str, object] | None" = None,
        seconds: float = 0,
    ) -> None:
        """`failure` is the exception as text, and the file that raised it."""
        file, source = self.from_root(path), self.from_root(defined_in)
        sources = [source] if source and source != file else []
        test = {"file": file and os.path.join(self.root, file), "titles": titles}
        result: dict[str, Any] = {"id": test, "outcome": outcome, "sources": sources}
        result["millis"] = int(max(seconds, 0) * 1000)
        if failure:
            message, raised_in = (
                failure[0].partition("\n")[0],
                self.from_root(failure[1]),
            )
            is_tests_own = raised_in in (None, file, source) or "-packages/" in str(
                raised_in
            )
            result["message"] = message[:MESSAGE_LENGTH]
            result["lacks_name"] = is_tests_own and says_name_is_missing(message)
        if self.kept is None:
            self.say({"result": result})
        else:
            self.kept.append(result)

    def key(self, path: object, titles: "list[str]") -> "tuple[str, ...]":
        """A test, as a request names it."""
        return (os.path.join(self.root, self.from_root(path) or ""), *titles)

    def end(self, is_complete: bool) -> None:
        self.say({"ended": is_complete})
        Start.current = None

    def say(self, event: "dict[str, Any]") -> None:
        write(self.report, (to_json(event) + "\n").encode())


def says_name_is_missing(message: str) -> bool:
    kind = message.partition(":")[0]
    return (
        kind in ("ImportError", "ModuleNotFoundError")
        or (kind == "AttributeError" and "'NoneType'" not in message)
        or (kind == "TypeError" and "unexpected keyword argument" in message)
    )


def leave_environment() -> None:
    """The tests get the environment that they would have without caf's folder."""
    os.environ["CAF_INSIDE_RUNNER"] = "1"
    for name in ("PATH", "PYTHONPATH"):
        entries = [
            entry
            for entry in os.environ.pop(name, "").split(os.pathsep)
            if os.path.dirname(entry) != FOLDER
        ]
        if any(entries):
            os.environ[name] = os.pathsep.join(entries)
