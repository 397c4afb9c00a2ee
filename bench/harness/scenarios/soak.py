"""A long, light load, to see whether anything keeps growing."""

import asyncio
import re
import time
from collections import Counter
from itertools import cycle
from pathlib import Path
from statistics import mean

from ..incidents import Incidents, Question, incidents
from ..options import Lacking, Options
from ..processes import cpu_seconds, memory_mib
from ..server import Server, serve
from ..table import Row, Rows, all_right, figure, progress

RETENTION = "1m"
FOLLOW_UP_EVERY, ALERT_EVERY, PAUSE = 10, 30, 15
TOLERANCE, LEEWAY = 1.1, 1
STORE = """
local keys, entries, lasting = redis.call('KEYS', '*'), 0, {}
for _, key in ipairs(keys) do
  if redis.call('TYPE', key).ok == 'stream' then entries = entries + redis.call('XLEN', key) end
  local ttl = redis.call('TTL', key)
  if ttl == -1 or ttl > 600 then table.insert(lasting, {key, ttl}) end
end
return {#keys, entries, tonumber(redis.call('INFO', 'memory'):match('used_memory:(%d+)')), lasting}
"""


async def soak(options: Options) -> Rows:
    if options.minutes < 4:
        raise Lacking("--minutes 4 or more")
    cluster, samples = incidents(options), []
    async with serve(options.binary, {**cluster.env, "INQUEST_RETENTION": RETENTION}) as server:
        async with asyncio.TaskGroup() as tasks:
            load = tasks.create_task(steady_load(server, cluster, options.minutes * 60))
            for minute in range(1, options.minutes + 1):
                await asyncio.sleep(60)
                samples.append(await sample(server))
                progress(f"{minute} min: " + ", ".join(f"{name} {value:,.1f}" for name, value in samples[-1].items()))
        await server.finish_jobs()
        *_, lasting = await server.redis.evaluate(STORE)
        busy = 100 * cpu_seconds(server.pid) / (options.minutes * 60)
    yield all_right(f"Conversations and alerts over {options.minutes} min", load.result())
    yield Row("The bot's CPU", figure(busy, "% of a core"))
    for name in samples[0]:
        yield levelling(name, [each[name] for each in samples])
    yield Row("Keys left with no expiry", families([key for key, ttl in lasting if ttl < 0]))
    yield Row(
        f"Keys left that outlive the retention of {RETENTION}", families([key for key, ttl in lasting if ttl > 0])
    )


async def steady_load(server: Server, cluster: Incidents, seconds: int) -> list[str | None]:
    questions, faults, began, started = cycle(cluster.questions), cycle(cluster.faults), time.monotonic(), []
    async with asyncio.TaskGroup() as tasks:
        for second in range(seconds):
            await asyncio.sleep(began + second + 0.1 - time.monotonic())
            follows_up = second % FOLLOW_UP_EVERY == 0
            started.append(tasks.create_task(converse(server, next(questions), follows_up=follows_up)))
            if second % ALERT_EVERY == 0:
                started.append(tasks.create_task(fire_and_resolve(server, next(faults))))
    return [each.result() for each in started]


async def converse(server: Server, question: Question, *, follows_up: bool) -> str | None:
    thread = server.slack.new_ts()
    if (mistake := (await server.ask(question, thread)).mistake) or not follows_up:
        return mistake
    await asyncio.sleep(PAUSE)
    return (await server.ask(question, thread)).mistake


async def fire_and_resolve(server: Server, about: Question) -> str | None:
    alert = server.new_alert(about)
    fired = await server.fire(about, alert)
    await asyncio.sleep(PAUSE)
    _, message = await server.alert(alert, "resolved")
    return fired.mistake or (None if "has resolved" in message else f"on resolving: {message[:80]}")


async def sample(server: Server) -> dict[str, float]:
    keys, entries, used, lasting = await server.redis.evaluate(STORE)
    memory = memory_mib(server.pid)
    return {
        "Resident MiB": memory["VmRSS"],
        "Anonymous MiB": memory["RssAnon"],
        "Open files": len(list(Path(f"/proc/{server.pid}/fd").iterdir())),
        "Redis MiB": used / 2**20,
        "Redis keys that expire within ten minutes": keys - len(lasting),
        "Redis keys with no expiry": sum(ttl < 0 for _, ttl in lasting),
        "Stream entries": entries,
    }


def levelling(name: str, values: list[float]) -> Row:
    """The last quarter is held against the second, since the first includes warming up."""
    quarters = [values[len(values) * each // 4 : len(values) * (each + 1) // 4] for each in range(4)]
    ceiling = max(*quarters[1], mean(quarters[1]) * TOLERANCE, mean(quarters[1]) + LEEWAY)
    result = "met" if mean(quarters[3]) <= ceiling else "MISS"
    return Row(f"{name}, by quarter", " → ".join(f"{mean(each):,.1f}" for each in quarters), "levels off", result)


def families(keys: list[str]) -> str:
    counts = Counter(re.sub(r"^inquest:([^:]+(:[a-z-]+)?).*", r"\1", key) for key in keys)
    return ", ".join(f"{count} `{family}`" for family, count in counts.most_common()) or "none"
