"""Slack's Web API, without its delays and rate limits."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import web

from ..answers import Json

BOT, TEAM = "U0INQUEST", "T0BENCH"


@dataclass(frozen=True)
class Written:
    at: float
    text: str


@dataclass
class Slack:
    threads: dict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))
    # What the bot posts or edits in threads: by thread where one has been expected, otherwise by channel.
    inboxes: dict[str, asyncio.Queue[Written]] = field(default_factory=dict)
    thread_of: dict[str, str] = field(default_factory=dict)
    last_microsecond: int = 0

    def new_ts(self) -> str:
        self.last_microsecond = max(self.last_microsecond + 1, time.time_ns() // 1000)
        return "{}.{:06}".format(*divmod(self.last_microsecond, 10**6))

    def expect(self, thread_or_channel: str) -> asyncio.Queue[Written]:
        self.inboxes[thread_or_channel] = asyncio.Queue()
        return self.inboxes[thread_or_channel]

    async def handle(self, request: web.BaseRequest) -> web.Response:
        await request.read()
        given = await request.json() if request.content_type == "application/json" else dict(request.query)
        return web.json_response({"ok": True} | self.call(request.path[1:], given, str(request.url.origin())))

    def call(self, method: str, given: Json, own_url: str) -> Json:
        match method:
            case "auth.test":
                return {"user_id": BOT, "bot_id": "B0INQUEST", "team_id": TEAM}
            case "users.info":
                return {"user": {"name": given["user"].lower(), "team_id": TEAM}}
            case "conversations.replies":
                return {"messages": self.threads[given["ts"]]}
            case "conversations.history":
                return {"messages": []}
            case "files.getUploadURLExternal":
                return {"upload_url": f"{own_url}/upload", "file_id": f"F{self.new_ts()}"}
            case "chat.postMessage":
                ts = self.new_ts()
                if thread := given.get("thread_ts"):
                    self.thread_of[ts] = thread
                    self.threads[thread].append(given | {"ts": ts, "user": BOT})
                return self.deliver(ts, given)
            case "chat.update":
                return self.deliver(given["ts"], given)
            case "reactions.add" | "upload" | "files.completeUploadExternal":
                return {}
        return {"ok": False, "error": "unknown_method"}

    def deliver(self, ts: str, message: Json) -> Json:
        thread = self.thread_of.get(ts)
        if thread and (inbox := self.inboxes.get(thread) or self.inboxes.get(message["channel"])):
            inbox.put_nowait(Written(time.monotonic(), message["blocks"][0]["text"]))
        return {"ts": ts}
