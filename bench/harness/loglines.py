"""Seeded log lines in the formats that clusters are full of. No two are alike."""

import json
from collections.abc import Callable
from datetime import datetime
from random import Random

SECRET = "Zq8vN2xT5rKp7wLm"
FATAL_SIGN = "ledger checksum mismatch"
FATAL = f"FATAL {FATAL_SIGN} in postgres://ledger:{SECRET}@db.internal:5432/ledger"
NOUNS = ["order", "invoice", "cart", "session", "shipment", "account", "coupon", "review", "refund", "address"]
VERBS = ["created", "updated", "loaded from cache", "validated", "queued for export", "archived", "sent upstream"]
AGENTS = [
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/126.0 Safari/537.36",
    "okhttp/4.12.0",
    "curl/8.5.0",
]


class Writer(Random):
    def id(self, digits: int = 16) -> str:
        return self.randbytes(digits // 2).hex()

    def uuid(self) -> str:
        return "-".join(map(self.id, (8, 4, 4, 4, 12)))

    def ip(self) -> str:
        return "10.{}.{}.{}".format(*self.randbytes(3))

    def path(self) -> str:
        return f"/api/v1/{self.choice(NOUNS)}s/{self.getrandbits(24)}"

    def deed(self) -> str:
        return f"{self.choice(NOUNS)} {self.choice(VERBS)}"

    def millis(self) -> str:
        return f"{self.expovariate(1 / 40):.2f}"

    def rarely(self) -> bool:
        return self.random() < 0.005

    def json(self, at: datetime) -> str:
        fields = {"time": at.isoformat(), "level": "warn" if self.rarely() else "info", "msg": self.deed()}
        fields |= {"trace_id": self.id(32), "span_id": self.id(), "path": self.path(), "remote_ip": self.ip()}
        fields |= {"authorization": f"Bearer {SECRET}{self.id()}"} if self.rarely() else {}
        return json.dumps({**fields, "duration_ms": float(self.millis()), "status": 200}, separators=(",", ":"))

    def logfmt(self, at: datetime) -> str:
        secret = f" password={SECRET}" if self.rarely() else ""
        head = f'ts={at.isoformat()} level=info caller=handler.go:{self.getrandbits(3) + 90} msg="{self.deed()}"'
        return f"{head} request_id={self.uuid()} peer={self.ip()} took={self.millis()}ms{secret}"

    def klog(self, at: datetime) -> str:
        head = f'I{at:%m%d %T.%f}       1 controller.go:214] "Reconciled {self.choice(NOUNS)}"'
        return f'{head} pod="shop/{self.choice(NOUNS)}-{self.id(10)}" reconcileID="{self.uuid()}"'

    def nginx(self, at: datetime) -> str:
        request = f'"{self.choice(("GET", "GET", "POST"))} {self.path()}?page={self.getrandbits(4)} HTTP/1.1"'
        outcome = f"{404 if self.rarely() else 200} {self.getrandbits(14)}"
        return f'{self.ip()} - - [{at:%d/%b/%Y:%T} +0000] {request} {outcome} "-" "{self.choice(AGENTS)}"'

    def java(self, at: datetime) -> str:
        place = f"1 --- [nio-8080-exec-{self.getrandbits(4)}] c.e.shop.{self.choice(NOUNS).title()}Service :"
        if not self.rarely():
            return f"{at}  INFO {place} {self.deed()} id={self.uuid()} in {self.millis()} ms"
        frames = "".join(f"\n\tat com.example.{each}.Handler.run(Handler.java:{len(each)})" for each in NOUNS * 2)
        return f"{at}  WARN {place} Request dropped\njava.lang.IllegalStateException: stale {self.id()}{frames}"

    def python(self, at: datetime) -> str:
        if not self.rarely():
            return f"{at} INFO [worker.tasks] Task {self.uuid()}: {self.deed()} for user{self.id(6)}@example.com"
        frames = "".join(f'\n  File "/app/{each}.py", line {len(each)}, in run\n    step(item)' for each in NOUNS[:5])
        return (
            f"{at} WARNING [worker.tasks] Skipped\nTraceback (most recent call last):{frames}\nKeyError: '{self.id()}'"
        )

    def plain(self, _: datetime) -> str:
        return f"{self.deed()} by {self.ip()}:{self.getrandbits(16)}, {self.getrandbits(12)} rows in {self.millis()} ms"


FORMATS: list[Callable[[Writer, datetime], str]] = [
    Writer.json,
    Writer.logfmt,
    Writer.klog,
    Writer.nginx,
    Writer.java,
    Writer.python,
    Writer.plain,
]
