"""A Redis of the benchmark's own, set up as the manual advises."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from typing import Any

from .options import need_programs
from .processes import free_port, running, until


@dataclass(frozen=True)
class Redis:
    port: int

    async def evaluate(self, lua: str) -> Any:
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port, limit=2**26)
        with closing(writer):
            script = f"return cjson.encode((function() {lua} end)())"
            writer.write(f"*3\r\n$4\r\nEVAL\r\n${len(script)}\r\n{script}\r\n$1\r\n0\r\n".encode())
            if not (head := await reader.readline()).startswith(b"$"):
                raise ConnectionError(head.decode())
            return json.loads(await reader.readline())

    async def keys(self, pattern: str) -> list[str]:
        return list(await self.evaluate(f"return redis.call('KEYS', 'inquest:{pattern}')"))

    async def has_no_jobs(self) -> bool:
        return not await self.keys("jobs:*")


@asynccontextmanager
async def redis_server() -> AsyncIterator[Redis]:
    need_programs("redis-server")
    redis = Redis(free_port())
    async with running(["redis-server", "--bind", "127.0.0.1", "--port", str(redis.port), "--appendonly", "yes"]):
        await until("Redis", redis.has_no_jobs)
        yield redis
