"""Runs the chosen scenarios and prints their table. Exits with 1 unless every one ran and met its targets."""

import asyncio
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress

from .options import PROJECT, Lacking, Options, parse
from .scenarios import bot, direct, logs, peer, scale, soak
from .table import Row, Rows, heading

Scenario = Callable[[Options], Rows]
USUAL: list[Scenario] = [
    scale.cluster,
    scale.namespace,
    bot.mention,
    direct.ask,
    direct.mcp,
    bot.ack,
    bot.burst,
    logs.logs,
]
OTHERS: list[Scenario] = [soak.soak, peer.peer, scale.hold]
BY_NAME = {scenario.__name__: scenario for scenario in USUAL + OTHERS}


async def run(options: Options) -> bool:
    if task := asyncio.current_task():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    print(heading(subprocess.check_output([options.binary, "--version"], text=True).strip()), flush=True)
    results = set()
    for name in options.scenarios:
        async for row in rows(BY_NAME[name], options):
            print(row.markdown(name), flush=True)
            results.add(row.result)
    return results <= {"met", ""}


async def rows(scenario: Scenario, options: Options) -> Rows:
    try:
        async for row in scenario(options):
            yield row
    except Lacking as lacking:
        yield Row("Not run", f"needs {lacking}", result="SKIPPED")
    except Exception as error:
        traceback.print_exc()
        yield Row("Broke off", repr(error), result="FAILED")


def main() -> bool:
    options = parse([each.__name__ for each in USUAL], [each.__name__ for each in OTHERS])
    if not options.binary:
        subprocess.run(["cargo", "build", "--release", "--locked", "--target-dir=target"], cwd=PROJECT, check=True)
        options.binary = PROJECT / "target/release/inquest"
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        return asyncio.run(run(options))
    return False


sys.exit(not main())
