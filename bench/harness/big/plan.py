"""Which workloads the cluster has, and which are broken."""

import random
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import product

NODES = 128
CROWDED_WORKLOADS, CROWDED_REPLICAS = 100, 5
TEAMS = ["ads", "billing", "catalog", "data", "growth", "identity", "media", "risk", "search", "travel"]
SUBJECTS = ["account", "basket", "coupon", "export", "invoice", "ledger", "order", "profile", "quote", "review"]
ROLES = ["api", "cache", "gateway", "indexer", "notifier", "reader", "router", "sync", "web", "worker"]


@dataclass(frozen=True)
class Fault:
    reason: str
    exit_code: int
    last_line: str
    sign: str  # A right answer holds this text.


PANIC = Fault("Error", 2, "panic: assignment to entry in nil map", "nil map")
BAD_SETTING = Fault("Error", 1, 'FATAL cannot start: invalid duration "30x" in flush_interval', "flush_interval")
OUT_OF_MEMORY = Fault("OOMKilled", 137, "INFO loading 48 segments", "512Mi")


@dataclass(frozen=True)
class Workload:
    namespace: str
    name: str
    replicas: int
    first_pod: int
    has_sidecar: bool
    fault: Fault | None = None


def workloads(pods: int) -> list[Workload]:
    """In the API's order. The first is broken, and the last, and one in a crowded namespace halfway."""
    chance = random.Random(1)
    names = [f"{subject}-{role}" for subject, role in product(SUBJECTS, ROLES)]
    spaces = sorted(f"{TEAMS[index % len(TEAMS)]}-{index:03}" for index in range(max(3, pods * 300 // 14_000)))
    crowded = spaces.pop(len(spaces) // 2)
    sizes = {(crowded, name): CROWDED_REPLICAS for name in names[:CROWDED_WORKLOADS]}
    while (left := pods - sum(sizes.values())) > 0:
        replicas = chance.choices([1, 2, 3, 4, 6, 10, 30], [15, 25, 25, 12, 11, 8, 4])[0]
        sizes[spaces[len(sizes) % len(spaces)], chance.choice(names)] = min(left, replicas)
    planned, placed = [], 0
    for (namespace, name), replicas in sorted(sizes.items()):
        planned.append(Workload(namespace, name, replicas, placed, has_sidecar=chance.random() < 0.3))
        placed += replicas
    halfway = [each.namespace for each in planned].index(crowded) + CROWDED_WORKLOADS // 2
    for index, fault in ((0, OUT_OF_MEMORY), (halfway, BAD_SETTING), (-1, PANIC)):
        planned[index] = replace(planned[index], fault=fault)
    return planned


def ago(seconds: float) -> str:
    return f"{datetime.now(UTC) - timedelta(seconds=seconds):%FT%TZ}"
