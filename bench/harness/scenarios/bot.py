"""The bot: one question at a time, a flood of events, and many investigations at once."""

import asyncio
import json
import sys
from itertools import cycle, islice

from ..incidents import Question, incidents
from ..options import PROJECT, Options
from ..processes import measure, memory_mib, scratch
from ..server import Server, serve
from ..standins.model import SIGNATURE, agree_with_briefing, scripted
from ..table import Row, Rows, all_right, at_most, figure, latencies, percentile

EVENT_RATE, EVENT_SECONDS = 500, 10
BURST, MODEL_SECONDS = 100, 10


async def mention(options: Options) -> Rows:
    cluster = incidents(options)
    async with serve(options.binary, cluster.env) as server:
        mentions = [await server.ask(each) for each in cluster.questions * options.repeat]
        alerts = [await server.fire(each) for each in cluster.faults * options.repeat]
        await server.finish_jobs()
        memory = peak_memory(server, "Peak memory after both", 35)
    for row in [*latencies("Mention to cause", mentions, 0.3, 1), *latencies("Alert to cause", alerts, 0.3, 1), memory]:
        yield row


async def ack(options: Options) -> Rows:
    cluster = incidents(options)
    async with serve(options.binary, cluster.env) as server:
        asked = {server.slack.new_ts(): each for each in islice(cycle(cluster.questions), EVENT_RATE * EVENT_SECONDS)}
        inboxes = {ts: server.slack.expect(ts) for ts in asked}
        with scratch() as folder:
            (folder / "mentions").write_text(json.dumps([(ts, each.text) for ts, each in asked.items()]))
            load = [sys.executable, "-Bm", "harness.load", server.url, str(EVENT_RATE), str(folder / "mentions")]
            sent = await measure(load, {"PYTHONPATH": str(PROJECT / "bench")})
        stored = {key.rpartition(":")[2] for key in await server.redis.keys("seen:*")}
        answers = {ts: inbox.get_nowait().text for ts, inbox in inboxes.items() if not inbox.empty()}
    late, acked = ([1000 * seconds for seconds in column] for column in zip(*json.loads(sent.output), strict=True))
    rest = f"median {figure(percentile(acked, 50), 'ms')}, slowest {figure(max(acked), 'ms')}"
    yield at_most(f"Ack at {EVENT_RATE} mentions a second, p99", percentile(acked, 99), 20, "ms", rest)
    yield Row("The sender's own lateness, which that includes, p99", figure(percentile(late, 99), "ms"))
    yield all_right("Stored", [None if ts in stored else "missing from Redis" for ts in asked])
    yield all_right("Right answers meanwhile", [asked[ts].mistake_in_message(text) for ts, text in answers.items()])


async def burst(options: Options) -> Rows:
    cluster = incidents(options)
    questions = list(islice(cycle(cluster.questions), BURST))
    async with serve(options.binary, cluster.env) as server:
        for row in await all_at_once(server, questions, "No model"):
            yield row
    async with (
        scripted(agree_with_briefing, MODEL_SECONDS) as model,
        serve(options.binary, {**cluster.env, **model.inquest_env}) as server,
    ):
        for row in await all_at_once(server, questions, f"A model that takes {MODEL_SECONDS} s"):
            yield row
        yield Row("Requests at the model", f"{len(model.request_times)}, at most {model.most_in_flight} at once")
        edits = [[inbox.get_nowait().text for _ in range(inbox.qsize())] for inbox in server.slack.inboxes.values()]
        yield all_right("The model's answer shown", [None if SIGNATURE in str(each) else "absent" for each in edits])


async def all_at_once(server: Server, questions: list[Question], label: str) -> list[Row]:
    asking, at_once = asyncio.gather(*map(server.ask, questions)), 0
    while not asking.done():
        at_once = max(at_once, len(await server.redis.keys("lease:*")))
        await asyncio.sleep(0.05)
    await server.finish_jobs()
    slowest = figure(max(each.elapsed for each in asking.result()), "s")
    return [
        Row(f"{label}: {len(questions)} mentions together", f"{at_once} in progress at once; last cause at {slowest}"),
        all_right("Right answers", [each.mistake for each in asking.result()]),
        peak_memory(server, "Peak memory", 200),
    ]


def peak_memory(server: Server, measure: str, target: float) -> Row:
    memory = memory_mib(server.pid)
    parts = f"at the end, {memory['RssAnon']:.1f} anonymous and {memory['RssFile']:.1f} file-backed"
    return at_most(measure, memory["VmHWM"], target, "MiB", parts)
