"""Real `hand-kiosk` processes by the dozen, forked from a server that has imported everything once."""

import multiprocessing
import os
import sys
from contextlib import contextmanager

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    ["kiosk.cli.main", "kiosk.cli.commands.door", "kiosk.cli.enroller", "kiosk.daemon.daemon"]
)


@contextmanager
def forked(site, *arguments):
    """The process is killed at the end of the block, if it still runs.

    Call it from one thread only: starting one process polls all the others, and may steal an exit code.
    """
    process = CONTEXT.Process(target=_command, args=(site.output, ["--config", site.config, *arguments]))
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def _command(output, arguments):
    from kiosk.cli.main import app

    with output.open("a") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    app(list(map(str, arguments)))
