"""What Slack and Alertmanager send."""

import hmac
import json
import time

import aiohttp

from .answers import Json
from .standins.slack import BOT, TEAM

SIGNING_SECRET = "signing-secret-of-the-benchmark"
WEBHOOK_TOKEN = "webhook-token-of-the-benchmark"
PEOPLE = 50


async def send_mention(http: aiohttp.ClientSession, ts: str, thread: str, text: str) -> bool:
    """Whether it was acked."""
    event = {"type": "app_mention", "channel": "C0PEOPLE", "user": f"U{hash(ts) % PEOPLE:08}", "team": TEAM, "ts": ts}
    event |= {"text": f"<@{BOT}> {text}"} | ({"thread_ts": thread} if thread != ts else {})
    body = json.dumps({"type": "event_callback", "team_id": TEAM, "event_id": f"Ev{ts}", "event": event})
    now = str(int(time.time()))
    signature = hmac.digest(SIGNING_SECRET.encode(), f"v0:{now}:{body}".encode(), "sha256").hex()
    headers = {"X-Slack-Request-Timestamp": now, "X-Slack-Signature": f"v0={signature}"}
    async with http.post("/slack/events", data=body, headers=headers) as reply:
        return reply.ok


async def send_alert(http: aiohttp.ClientSession, alert: Json, status: str) -> bool:
    group = {"version": "4", "status": status, "alerts": [alert | {"status": status}]}
    headers = {"Authorization": f"Bearer {WEBHOOK_TOKEN}"}
    async with http.post("/webhooks/alertmanager", json=group, headers=headers) as reply:
        return reply.ok
