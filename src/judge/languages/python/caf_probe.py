"""Notes each probe's first hit in a test, in a file beside this one. `reach/hits.rs` reads those."""

import os
import sys

FOLDER = os.path.dirname(__file__)
# Tests may replace these.
open_file, write, close, environment = os.open, os.write, os.close, os.environ
MODE = os.O_WRONLY | os.O_CREAT | os.O_APPEND
seen: "set[tuple[int, str]]" = set()


def hit(probe: int) -> None:
    test = environment.get("CAF_TEST", environment.get("PYTEST_CURRENT_TEST", ""))
    if (probe, test) in seen:
        return
    seen.add((probe, test))
    file, _, name = test.partition("::")
    # A fixture may serve all tests of the file.
    name = "" if name.endswith(" (setup)") else name.partition("[")[0].partition(" ")[0]
    try:
        note = open_file(f"{FOLDER}/{probe}", MODE, 0o666)
        write(note, f"{file}\t{name.rpartition('::')[2]}\n".encode(errors="replace"))
        close(note)
    except OSError:
        pass


sys.__dict__["caf_probe"] = hit
