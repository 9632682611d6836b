"""`python trap.py HANDLE PATTERN WORD...` is `clinal WORD...`, held at the first event that fits PATTERN.

It writes a byte to the socket HANDLE, and goes on when the other end answers or closes. The events are
`progress STEP FRACTION`, `os.rename FROM TO` and `sql VERB`. Results are not kept
in memory, so that each is looked for on disk.
"""

import os
import re
import sqlite3
import sys
from importlib import import_module
from pathlib import Path


def hold_at(handle, pattern):
    from analysis.runtime import progress

    unsprung, report_progress, connect = [True], progress.report_progress, sqlite3.connect

    def notice(*words):
        if unsprung and pattern.search(" ".join(map(str, words))):
            unsprung.clear()
            os.write(handle, b"!")
            os.read(handle, 1)

    def audit(event, arguments):
        if event == "os.rename":
            notice(event, *arguments[:2])

    def traced_connection(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda statement: notice("sql", statement[:6]))
        return connection

    def noticed_progress(step, fraction):
        notice("progress", step, f"{fraction:.2f}")
        report_progress(step, fraction)

    progress.report_progress, sqlite3.connect = noticed_progress, traced_connection
    cache = import_module("analysis.runtime.cache")
    cache.hold_in_memory(0)
    cache.hold_in_memory = lambda _: None
    sys.addaudithook(audit)


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[2])
    hold_at(int(sys.argv.pop(1)), re.compile(sys.argv.pop(1)))
    from app import main

    main()
