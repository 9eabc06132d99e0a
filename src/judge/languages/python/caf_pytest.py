"""Selects pytest's tests, and reports each."""

import os
import sys

from caf_report import Start
from caf_serve import serve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def join(module: "Any") -> None:
    """`module` is `_pytest.config`."""
    get_config = module.get_config

    def get_config_with_reporter(*args: "Any", **options: "Any") -> "Any":
        config = get_config(*args, **options)
        asks_for_help = (
            args and args[0] and {"--version", "-V", "--help", "-h"} & set(args[0])
        )
        start = None if asks_for_help else Start.begin("pytest")
        if start:
            config.pluginmanager.register(Reporter(start), "caf")
        return config

    module.get_config = get_config_with_reporter


def titles_of(node_id: str) -> "list[str]":
    name, bracket, case = node_id.partition("::")[2].partition("[")
    titles = [title for title in name.split("::") if title not in ("", "()")]
    return titles[:-1] + [title + bracket + case for title in titles[-1:]]


def make_django_database(session: "Any") -> None:
    """Before the fork, since pytest-django would migrate it for each mutant."""
    if session.items and session.config.pluginmanager.hasplugin("django"):

        def with_database(django_db_setup: None) -> None:
            pass

        item = sys.modules["pytest"].Function.from_parent(
            session, name="caf", callobj=with_database
        )
        sys.modules["_pytest.runner"].runtestprotocol(
            item, log=False, nextitem=session.items[0]
        )


class Reporter:
    def __init__(self, start: Start) -> None:
        self.start = start
        self.is_selecting = start.is_narrowed or bool(start.tests)
        self.is_complete = True
        self.root = ""
        self.paths: dict[str, str] = {}
        self.set_up_seconds = 0.0

    def pytest_load_initial_conftests(
        self, early_config: "Any", args: "list[str]"
    ) -> None:
        # Few tests need only one of xdist's workers. With none, they would miss what it sets up.
        has_workers = getattr(early_config.known_args_namespace, "numprocesses", None)
        if (self.is_selecting or self.start.server) and has_workers:
            end = args.index("--") if "--" in args else len(args)
            needs_one = not self.start.is_unwanted and not self.start.server
            args.insert(end, f"--numprocesses={int(needs_one)}")

    def pytest_configure(self, config: "Any") -> None:
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        if self.start.most_failures:
            config.option.maxfail = self.start.most_failures
            config.option.tbstyle = "no"
        elif not self.start.verbatim:
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True
        files = [os.path.join(self.start.root, file) for file in self.start.files]
        if files or self.start.is_unwanted:
            config.args[:] = [file for file in files if os.path.exists(file)]
        if getattr(config.option, "numprocesses", None) and not self.start.verbatim:
            self.instruct_workers(config)

    def instruct_workers(self, config: "Any") -> None:
        """They have no reporter, and read the command line anew. So they run whole files."""
        args = [str(arg) for arg in config.invocation_params.args]
        files = self.start.files or sorted({file or "" for file, _ in self.start.tests})
        if self.start.is_narrowed and all(files):
            args = [arg for arg in args if arg not in config.option.file_or_dir]
            paths = [os.path.join(self.start.root, file) for file in files]
            args += filter(os.path.exists, paths)
        end = args.index("--") if "--" in args else len(args)
        args.insert(end, f"--maxfail={config.option.maxfail}")
        object.__setattr__(config.invocation_params, "args", tuple(args))

    def pytest_collection_modifyitems(self, items: "list[Any]") -> None:
        self.paths = {
            item.nodeid: str(getattr(item, "path", None) or item.fspath)
            for item in items
        }
        if self.is_selecting:
            items[:] = [
                item
                for item in items
                if self.start.wants(self.paths[item.nodeid], titles_of(item.nodeid))
            ]

    def pytest_runtestloop(self, session: "Any") -> None:
        if not self.start.server:
            return
        make_django_database(session)
        items = {
            self.start.key(self.path_of(item.nodeid), titles_of(item.nodeid)): item
            for item in session.items
        }

        def run(items: "list[Any]") -> None:
            for item, following in zip(items, [*items[1:], None]):
                # To describe a failure takes longer than most tests do.
                item.repr_failure = lambda *_, **__: "failed"
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
                if session.testsfailed:
                    break

        session.testsfailed = 0
        serve(self.start, items, run)

    def pytest_fixture_setup(self, fixturedef: "Any") -> "Iterator[None]":
        """What serves the tests of several files belongs to none of them, for the probes."""
        is_shared = fixturedef.scope in ("session", "package")
        if is_shared:
            os.environ["CAF_TEST"] = ""
        yield
        if is_shared:
            os.environ.pop("CAF_TEST", None)

    def path_of(self, node_id: str) -> str:
        return self.paths.get(node_id) or os.path.join(
            self.root, node_id.partition("::")[0]
        )

    def pytest_deselected(self, items: "list[Any]") -> None:
        for file in {
            self.start.from_root(self.path_of(item.nodeid)) for item in items
        } - {None}:
            self.start.say({"left_out": file})

    def pytest_collectreport(self, report: "Any") -> None:
        if not report.passed:
            path = self.path_of(report.nodeid)
            outcome = "Unloadable" if report.failed else "Skipped"
            self.start.result(outcome, path if os.path.isfile(path) else None, [])

    def pytest_runtest_logreport(self, report: "Any") -> None:
        outcome = {"failed": "Failed", "skipped": "Skipped", "passed": "Passed"}.get(
            report.outcome
        )
        if report.when == "setup":
            self.set_up_seconds = report.duration
        if outcome and (report.when == "call" or not report.passed):
            defined_in = os.path.join(self.root, report.location[0])
            crash = (
                getattr(report.longrepr, "reprcrash", None) if report.failed else None
            )
            self.start.result(
                outcome,
                self.path_of(report.nodeid),
                titles_of(report.nodeid),
                defined_in,
                (crash.message, crash.path) if crash else None,
                self.set_up_seconds + report.duration,
            )

    def pytest_keyboard_interrupt(self) -> None:
        self.is_complete = False

    def pytest_sessionfinish(self, session: "Any") -> None:
        self.start.end(
            self.is_complete and not session.shouldfail and not session.shouldstop
        )
        if self.start.is_narrowed:
            # A failure must not keep the project's script from a later runner.
            session.exitstatus = 0


# As `pytest.hookimpl` would mark it, which cannot be imported yet.
Reporter.pytest_fixture_setup.__dict__["pytest_impl"] = {"hookwrapper": True}
