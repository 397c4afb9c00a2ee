"""Runs a command and writes what it cost to a file: meter.py FILE COMMAND...

A child's peak memory starts at its parent's, so the parent has to be a process as small as this one.
"""

import os
import sys
import time

if __name__ == "__main__":
    report = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT)
    began = time.monotonic()
    child = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ)
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    ended = time.monotonic()
    bytes_read = int(os.read(os.open(f"/proc/{child}/io", os.O_RDONLY), 100).split()[1])
    _, status, usage = os.wait4(child, 0)
    cost = (began, ended, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, bytes_read)
    os.write(report, " ".join(map(str, cost)).encode())
    sys.exit(os.waitstatus_to_exitcode(status))
