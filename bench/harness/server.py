"""`inquest serve` on Redis, with people and alerts talking to it."""

import asyncio
import json
import math
import time
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import aiohttp

from .answers import Json, Timed
from .big.plan import ago
from .events import SIGNING_SECRET, WEBHOOK_TOKEN, send_alert, send_mention
from .incidents import Question
from .processes import Environment, free_port, running, scratch, until
from .redis import Redis, redis_server
from .standins.serving import serving
from .standins.slack import Slack, Written

PATIENCE = 90
# Alerts with one cause would share a thread, and so an investigation, unless each had a channel of its own.
ALERT_CHANNELS = [f"C0ALERT{number:03}" for number in range(200)]
CONFIG = {
    "slack": {"questions_per_hour": 10**6},
    "alerts": {"allow": ["*"], "routes": [{"labels": {"team": each}, "channel": each} for each in ALERT_CHANNELS]},
    "investigation": {"budget": {"daily_usd": 10_000, "monthly_usd": 10_000}},
}


@dataclass
class Server:
    pid: int
    url: str
    http: aiohttp.ClientSession
    slack: Slack
    redis: Redis
    channels: Iterator[str] = field(default_factory=lambda: cycle(ALERT_CHANNELS))

    async def mention(self, text: str, thread: str) -> tuple[float, str]:
        """The wait for the first answer, and its text."""
        ts = self.slack.new_ts() if self.slack.threads[thread] else thread
        self.slack.threads[thread].append({"ts": ts, "user": "U00000000", "text": text})
        return await reply(self.slack.expect(thread), send_mention(self.http, ts, thread, text))

    async def ask(self, question: Question, thread: str | None = None) -> Timed:
        seconds, message = await self.mention(question.text, thread or self.slack.new_ts())
        return Timed(seconds, question.mistake_in_message(message))

    def new_alert(self, about: Question) -> Json:
        labels = {"alertname": "ServiceDegraded", "namespace": about.namespace, "team": next(self.channels)}
        return {"labels": labels, "annotations": {"summary": about.text}, "startsAt": ago(0)}

    async def alert(self, alert: Json, status: str) -> tuple[float, str]:
        return await reply(self.slack.expect(alert["labels"]["team"]), send_alert(self.http, alert, status))

    async def fire(self, about: Question, alert: Json | None = None) -> Timed:
        seconds, message = await self.alert(alert or self.new_alert(about), "firing")
        return Timed(seconds, about.mistake_in_message(message))

    async def finish_jobs(self) -> None:
        await until("the last job", self.redis.has_no_jobs, PATIENCE)


async def reply(inbox: asyncio.Queue[Written], sending: Awaitable[bool]) -> tuple[float, str]:
    began = time.monotonic()
    if not await sending:
        return math.inf, "not acked"
    try:
        written = await asyncio.wait_for(inbox.get(), PATIENCE)
    except TimeoutError:
        return math.inf, "no answer"
    return written.at - began, written.text


@asynccontextmanager
async def serve(binary: Path, env: Environment) -> AsyncIterator[Server]:
    async with AsyncExitStack() as stack:
        slack, config = Slack(), stack.enter_context(scratch()) / "config.yaml"
        config.write_text(json.dumps(CONFIG))
        redis = await stack.enter_async_context(redis_server())
        slack_port, port = await stack.enter_async_context(serving(slack.handle)), free_port()
        own = {
            "INQUEST_CONFIG": str(config),
            "INQUEST_CHANNELS": "*",
            "INQUEST_HOST": "127.0.0.1",
            "INQUEST_WEBHOOK_TOKEN": WEBHOOK_TOKEN,
            "PORT": str(port),
            "REDIS_URL": f"redis://127.0.0.1:{redis.port}",
            "SLACK_API_URL": f"http://127.0.0.1:{slack_port}",
            "SLACK_BOT_TOKEN": "xoxb-bench",
            "SLACK_SIGNING_SECRET": SIGNING_SECRET,
        }
        process = await stack.enter_async_context(running([binary, "serve"], {**own, **env}))
        url = f"http://127.0.0.1:{port}"
        http = await stack.enter_async_context(aiohttp.ClientSession(url))

        async def is_ready() -> bool:
            async with http.get("/readyz") as response:
                return response.ok

        await until("inquest serve", is_ready)
        yield Server(process.pid, url, http, slack, redis)
