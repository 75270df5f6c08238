"""The command as a process: prompt to start, to end, and to obey Ctrl-C."""

import contextlib
import gc
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

_GRACE = 0.4  # seconds, for Python's own handling to clean up
keeping_answer = threading.Event()  # an interrupted search has returned one, which is to be saved


def run_and_exit(command: Callable[[], int]) -> NoReturn:
    # Importing Numba makes objects by the hundred thousand. Searching them for garbage, and freeing
    # them in the end, would take as long as a small job.
    gc.set_threshold(200_000)
    _watch_for_ctrl_c()
    status = command()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(status)


def _watch_for_ctrl_c() -> None:
    """Python sees a signal only between its own steps, and the compiler takes long ones."""
    alarm, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach())

    def watch() -> None:
        patient = True
        while True:
            if alarm.recv(1)[0] == signal.SIGINT:
                jit = sys.modules.get("populace.jit.decorator")
                compiling = getattr(getattr(jit, "compile_clock", None), "running", False)
                searching = signal.getsignal(signal.SIGINT) is not signal.default_int_handler
                if compiling or not (searching and patient):  # no answer is on its way
                    time.sleep(_GRACE)
                    if not (patient and keeping_answer.is_set()):
                        os._exit(130)
                patient = False

    threading.Thread(target=watch, daemon=True).start()
