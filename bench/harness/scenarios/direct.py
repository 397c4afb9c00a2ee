"""Questions without Slack: from the command line, and from another agent."""

import json
import time
from asyncio import timeout
from asyncio.subprocess import Process

from ..answers import Json, Timed, ask_json
from ..incidents import incidents
from ..options import Options
from ..processes import memory_mib, running, scratch
from ..table import Row, Rows, figure, latencies

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}


async def ask(options: Options) -> Rows:
    cluster, timings, peak = incidents(options), [], 0.0
    with scratch() as data:
        for question in cluster.questions * options.repeat:
            answer, run = await ask_json(options.binary, question.text, {**cluster.env, "INQUEST_DATA_DIR": str(data)})
            timings.append(Timed(run.seconds, question.mistake_in(answer)))
            peak = max(peak, run.peak_mib)
    for row in latencies("Whole process", timings, 0.3):
        yield row
    yield Row("Peak memory", figure(peak, "MiB"))


async def mcp(options: Options) -> Rows:
    cluster, timings = incidents(options), []
    async with running([options.binary, "mcp"], cluster.env, piped=True) as server:
        await request(server, "initialize", HELLO)
        send(server, {"method": "notifications/initialized"})
        for question in cluster.questions * options.repeat:
            call, began = {"name": "investigate", "arguments": {"question": question.text}}, time.monotonic()
            result = await request(server, "tools/call", call)
            timings.append(Timed(time.monotonic() - began, question.mistake_in(result["structuredContent"])))
        peak = memory_mib(server.pid)["VmHWM"]
    for row in latencies("Tool call", timings, 0.3):
        yield row
    yield Row("Peak memory", figure(peak, "MiB"))


async def request(server: Process, method: str, params: Json) -> Json:
    assert server.stdout
    send(server, {"id": time.monotonic_ns(), "method": method, "params": params})
    async with timeout(90):
        return dict(json.loads(await server.stdout.readline())["result"])


def send(server: Process, message: Json) -> None:
    assert server.stdin
    server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
