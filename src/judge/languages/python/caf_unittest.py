"""Selects unittest's tests, and reports each, also under Django's runner or another that builds on it."""

import os
import sys
from time import perf_counter

from caf_report import Start
from caf_serve import serve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

OUTCOMES = {
    "addSuccess": "Passed",
    "addSkip": "Skipped",
    "addExpectedFailure": "Skipped",
    "addFailure": "Failed",
    "addError": "Failed",
    "addUnexpectedSuccess": "Failed",
    "addSubTest": "Failed",
}


def join(unittest: "Any") -> None:
    reporter = Reporter(unittest)
    wrap(unittest.TestLoader, "_match_path", reporter.match_path)
    wrap(unittest.TestLoader, "getTestCaseNames", reporter.test_names)
    wrap(unittest.TestLoader, "loadTestsFromName", reporter.load_by_name)
    wrap(unittest.BaseTestSuite, "__call__", reporter.run_suite)


def wrap(owner: "Any", name: str, around: "Any") -> None:
    """`around` is called in the method's place, with that method first."""
    inner = getattr(owner, name)
    setattr(owner, name, lambda *args, **options: around(inner, *args, **options))


def file_of(case: type) -> "str | None":
    return getattr(sys.modules.get(case.__module__), "__file__", None)


def file_named(module: str) -> "str | None":
    ends = (".py", os.sep + "__init__.py")
    paths = (
        os.path.join(folder, *module.split(".")) + end
        for folder in sys.path
        for end in ends
    )
    return next(filter(os.path.isfile, paths), None)


def definition_of(method: "Any") -> "str | None":
    import inspect

    return getattr(
        getattr(inspect.unwrap(method), "__code__", None), "co_filename", None
    )


def failure_of(error: "Any") -> "tuple[str, object] | None":
    """`error` is what `sys.exc_info()` gives, or the reason for a skip."""
    if not isinstance(error, tuple) or error[2] is None:
        return None
    import traceback

    frames = [frame for frame, _ in traceback.walk_tb(error[2])]
    said = traceback.format_exception_only(error[0], error[1])
    return said[0], frames[-1].f_code.co_filename


def name_test(inner: "Any", test: "Any") -> "Any":
    """For the probes, also those in the test's child processes."""
    name = getattr(test, "_testMethodName", "")
    os.environ["CAF_TEST"] = f"{file_of(type(test)) or ''}::{name}"
    return inner(test)


def forget_test(inner: "Any", test: "Any") -> "Any":
    os.environ.pop("CAF_TEST", None)
    return inner(test)


class Reporter:
    def __init__(self, unittest: "Any") -> None:
        self.unittest = unittest
        self.start: Start | None = None
        self.is_running = False
        self.last_result = 0.0
        # The tests that have no result yet, by their ids.
        self.waiting: dict[str, Any] = {}

    def loading(self) -> "Start | None":
        """The start whose tests are being loaded. None under pytest, or inside a test."""
        self.start = self.start or Start.begin("unittest")
        return None if self.is_running else self.start

    def match_path(
        self, inner: "Any", loader: "Any", name: str, path: str, pattern: str
    ) -> bool:
        start = self.loading()
        is_left_out = start and (
            start.is_unwanted
            or (start.files and start.from_root(path) not in start.files)
        )
        return not is_left_out and bool(inner(loader, name, path, pattern))

    def test_names(self, inner: "Any", loader: "Any", case: type) -> "list[str]":
        start = self.loading()
        return [
            name
            for name in inner(loader, case)
            if not start or start.wants(file_of(case), [case.__name__, name])
        ]

    def load_by_name(
        self, inner: "Any", loader: "Any", name: str, module: "Any" = None
    ) -> "Any":
        start = self.loading()
        try:
            suite = inner(loader, name, module)
        except Exception:
            # Only an ImportError is turned into a test.
            if start:
                start.result("Unloadable", file_named(name), [])
            raise
        for test in self.tests_in(suite):
            # It is named by the last part alone.
            if type(test).__module__ == "unittest.loader" and file_named(name):
                test.caf_module = name
        return suite

    def tests_in(self, suite: "Any") -> "Iterator[Any]":
        if isinstance(suite, self.unittest.BaseTestSuite):
            for inner in suite:
                yield from self.tests_in(inner)
        elif isinstance(suite, self.unittest.TestCase):
            yield suite

    def run_suite(
        self, inner: "Any", suite: "Any", result: "Any", *args: "Any", **options: "Any"
    ) -> "Any":
        start = self.loading()
        if not start:
            return inner(suite, result, *args, **options)
        self.is_running = True
        self.waiting = {test.id(): test for test in self.tests_in(suite)}
        if not start.verbatim:
            result.failfast = start.most_failures == 1
        for method in OUTCOMES:
            if hasattr(result, method):
                self.listen(start, result, method)
        wrap(result, "startTest", name_test)
        wrap(result, "stopTest", forget_test)
        if start.server:
            tests = {
                start.key(
                    file_of(type(test)), [type(test).__name__, test._testMethodName]
                ): test
                for test in self.tests_in(suite)
            }
            result.failfast = True
            serve(
                start, tests, lambda some: inner(self.unittest.TestSuite(some), result)
            )
        self.last_result = perf_counter()
        returned = inner(suite, result, *args, **options)
        start.end(not result.shouldStop)
        self.start = None
        self.is_running = False
        if start.is_narrowed:
            # A failure must not keep the project's script from a later runner.
            result.wasSuccessful = lambda: True
        return returned

    def listen(self, start: Start, result: "Any", method: str) -> None:
        def report(
            inner: "Any", test: "Any", *details: "Any", **options: "Any"
        ) -> "Any":
            is_passed_subtest = method == "addSubTest" and details[1:] == (None,)
            if not is_passed_subtest:
                self.report(
                    start,
                    OUTCOMES[method],
                    getattr(test, "test_case", test) if is_subtest(test) else test,
                    failure_of(details[-1]) if details else None,
                )
            return inner(test, *details, **options)

        wrap(result, method, report)

    def report(
        self,
        start: Start,
        outcome: str,
        test: "Any",
        failure: "tuple[str, object] | None" = None,
    ) -> None:
        if not isinstance(test, self.unittest.TestCase):
            self.report_set_up(start, outcome, str(test))
            return
        case = type(test)
        name = test._testMethodName
        self.waiting.pop(test.id(), None)
        if case.__module__ == "unittest.loader":
            file = file_named(getattr(test, "caf_module", name))
            start.result("Unloadable" if outcome == "Failed" else outcome, file, [])
        elif case.__module__ in ("doctest", "unittest.case"):
            start.result(outcome, None, [test.id()])
        else:
            method = getattr(case, name, None)
            outcome = (
                "Skipped"
                if outcome == "Passed" and self.is_never_awaited(case, method)
                else outcome
            )
            start.result(
                outcome,
                file_of(case),
                [case.__name__, name],
                definition_of(method),
                failure,
                perf_counter() - self.last_result,
            )
        self.last_result = perf_counter()

    def report_set_up(self, start: Start, outcome: str, description: str) -> None:
        """For `setUpClass (module.Class)` and the like, whose result is that of each test that it kept from running."""
        step, _, owner = description.rstrip(")").partition(" (")
        kept_back = [
            test for name, test in self.waiting.items() if name.startswith(owner + ".")
        ]
        if step.startswith("setUp") and kept_back:
            for test in kept_back:
                self.report(start, outcome, test)
        else:
            module, _, case = owner.rpartition(".")
            start.result(outcome, file_named(owner) or file_named(module), [case, step])

    def is_never_awaited(self, case: type, method: "Any") -> bool:
        import inspect

        ways_to_run = ("__call__", "run", "_callTestMethod")
        is_plain = all(
            getattr(case, way, None) is getattr(self.unittest.TestCase, way, None)
            for way in ways_to_run
        )
        return is_plain and inspect.iscoroutinefunction(method)


def is_subtest(test: "Any") -> bool:
    return type(test).__name__ == "_SubTest"
