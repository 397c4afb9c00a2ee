"""Sends mentions on a schedule, whether or not earlier ones have been acked: load.py URL RATE FILE

It is a process of its own, so that the stand-in Slack cannot hold it up. FILE lists each mention's ts and text.
It prints, for each, how late it was sent and how long after its due time it was acked.
"""

import asyncio
import gc
import json
import math
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import aiohttp

from .events import send_mention


async def send_all(url: str, rate: float, mentions: list[list[str]]) -> list[tuple[float, float]]:
    async def send(due: float, ts: str, text: str) -> tuple[float, float]:
        late = time.monotonic() - due
        return late, time.monotonic() - due if await send_mention(http, ts, ts, text) else math.inf

    async with aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(limit=0)) as http:
        began, sending = time.monotonic(), []
        for index, (ts, text) in enumerate(mentions):
            due = began + index / rate
            await asyncio.sleep(due - time.monotonic())
            sending.append(asyncio.create_task(send(due, ts, text)))
        return [await each for each in sending]


if __name__ == "__main__":
    gc.disable()
    with suppress(PermissionError):
        os.nice(-15)  # The real sender has a machine to itself.
    print(json.dumps(asyncio.run(send_all(sys.argv[1], float(sys.argv[2]), json.loads(Path(sys.argv[3]).read_text())))))
