"""Makes the API server distant and, if asked, overloaded."""

import asyncio
import math
from dataclasses import dataclass, field

from aiohttp import web

from ..big.api import Api

ROUND_TRIP = 0.05


@dataclass
class Proxy:
    api: Api
    capacity: float = math.inf
    requests: int = 0
    refused: int = 0
    in_flight: int = 0
    most_in_flight: int = 0
    connections: set[object] = field(default_factory=set)

    async def handle(self, request: web.BaseRequest) -> web.Response:
        self.requests += 1
        if request.transport not in self.connections:
            self.connections.add(request.transport)
            await asyncio.sleep(2 * ROUND_TRIP)  # The handshakes of TCP and TLS.
        if self.in_flight >= self.capacity:
            self.refused += 1
            await asyncio.sleep(ROUND_TRIP)
            return web.Response(status=429, headers={"Retry-After": "1"}, text="Too many requests")
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(ROUND_TRIP)
            accept = {"Accept": request.headers.get("Accept", "*/*")}
            async with self.api.http.get(request.rel_url, headers=accept) as reply:
                kind = {"Content-Type": reply.headers.get("Content-Type", "text/plain")}
                return web.Response(status=reply.status, body=await reply.read(), headers=kind)
        finally:
            self.in_flight -= 1
