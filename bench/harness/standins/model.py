"""An OpenAI-compatible model that follows a script."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web

from ..answers import Json
from .serving import serving

Script = Callable[[list[Json]], Json]
SIGNATURE = "So says the script"


@dataclass
class Model:
    script: Script
    delay: float = 0
    url: str = ""
    request_times: list[float] = field(default_factory=list)
    bytes_received: int = 0
    in_flight: int = 0
    most_in_flight: int = 0

    @property
    def inquest_env(self) -> dict[str, str]:
        return {"INQUEST_MODEL": "openai-compatible/scripted", "INQUEST_MODEL_URL": self.url, "INQUEST_MODEL_KEY": "-"}

    async def handle(self, request: web.BaseRequest) -> web.Response:
        self.request_times.append(time.monotonic())
        body = await request.content.read()
        self.bytes_received += len(body)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        await asyncio.sleep(self.delay)
        self.in_flight -= 1
        message = {"role": "assistant"} | self.script(json.loads(body)["messages"])
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = {"prompt_tokens": len(body) // 4, "completion_tokens": 100, "total_tokens": len(body) // 4 + 100}
        return web.json_response({"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage})


@asynccontextmanager
async def scripted(script: Script, delay: float = 0) -> AsyncIterator[Model]:
    model = Model(script, delay)
    async with serving(model.handle) as port:
        model.url = f"http://127.0.0.1:{port}/v1"
        yield model


def agree_with_briefing(messages: list[Json]) -> Json:
    briefing = next(message["content"] for message in messages if message["role"] == "user")
    cited = " ".join(re.findall(r"\[E\d+\]", briefing)[:2])
    top = re.search(r"^1\. (.+?)(?:, breaking .*?)? \((\w+) confidence\): (.*)", briefing, re.MULTILINE)
    finding = f"CAUSE: {top[1]} {top[2]}\n{top[3]}" if top else "CAUSE: none\nNothing is wrong"
    return {"content": f"{finding} {cited}\n{SIGNATURE}."}
