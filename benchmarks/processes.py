"""What another process has used, on Linux."""

import time
from pathlib import Path


def processor_ms(pid: int) -> float:
    """A Linux process's processor time so far, which other work on the machine barely changes."""
    return time.clock_gettime(~pid << 3 | 2) * 1000  # the clock that clock_getcpuclockid(3) names


def megabytes(pid: int, name: str) -> float:
    """One of the sizes that Linux lists for a process, such as its peak memory, VmHWM."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{name}:")[1].split()[0]) / 1024
