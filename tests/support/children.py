"""Forked children, which start at once since their parent has imported everything."""

import os
import signal
import sys
import traceback

SECONDS_MAX = 120


def fork(work, seconds_max=SECONDS_MAX):
    """Returns the child's id. It exits with 0 if `work` returns, and with 1 if that raises."""
    if pid := os.fork():
        return pid
    code = 1
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds_max)
        work()
        code = 0
    except BaseException:
        sys.setprofile(None)
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(code)


def wait(pid):
    """The exit code, or minus the signal."""
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    return wait(pid)
