"""Starting, measuring and stopping other programs."""

import asyncio
import os
import re
import signal
import socket
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

Command = Sequence[str | Path]
Environment = Mapping[str, str]


@dataclass(frozen=True)
class Finished:
    output: str
    began: float
    ended: float
    cpu_seconds: float
    peak_mib: float
    bytes_read: float

    @property
    def seconds(self) -> float:
        return self.ended - self.began


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="inquest-bench-") as folder:
        yield Path(folder)


@asynccontextmanager
async def running(command: Command, env: Environment | None = None, *, piped: bool = False) -> AsyncIterator[Process]:
    """The program sees none of the caller's settings or credentials. Its log is shown if it fails."""
    with scratch() as home, (home / "log").open("wb") as log:
        env = {"PATH": os.environ["PATH"], "HOME": str(home), **(env or {})}
        stdin, stdout = (PIPE, PIPE) if piped else (DEVNULL, log.fileno())
        process = await asyncio.create_subprocess_exec(
            *command, env=env, cwd=home, stdin=stdin, stdout=stdout, stderr=log, start_new_session=True, limit=2**26
        )
        try:
            yield process
        finally:
            if process.returncode:
                sys.stderr.write((home / "log").read_text(errors="replace")[-2000:])
            await stop(process)


async def stop(process: Process) -> None:
    for how in (signal.SIGTERM, signal.SIGKILL):
        if process.returncode is None:
            with suppress(ProcessLookupError, TimeoutError):
                os.killpg(process.pid, how)
                await asyncio.wait_for(process.wait(), 10)


async def measure(command: Command, env: Environment | None = None) -> Finished:
    with scratch() as folder:
        meter: Command = [sys.executable, "-IS", Path(__file__).with_name("meter.py"), folder / "cost"]
        async with running([*meter, *command], env, piped=True) as process, asyncio.timeout(900):
            output, _ = await process.communicate(b"")
        if process.returncode:
            raise RuntimeError(f"{command[0]} exited with {process.returncode}")
        return Finished(output.decode(), *map(float, (folder / "cost").read_text().split()))


async def until(what: str, holds: Callable[[], Awaitable[object]], seconds: float = 30) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while True:
                with suppress(OSError, aiohttp.ClientError):
                    if await holds():
                        return
                await asyncio.sleep(0.1)
    raise TimeoutError(f"waited {seconds} s for {what}")


def memory_mib(pid: int) -> dict[str, float]:
    """By the kernel's names, such as VmHWM."""
    sizes = re.findall(r"(\w+):\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return {name: int(size) / 1024 for name, size in sizes}


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
