"""Questions about the large cluster."""

import asyncio
import math
import time
from collections.abc import Iterable
from dataclasses import replace

from ..answers import Json, Timed, ask_json, gaps
from ..big.api import KINDS, Api
from ..big.plan import CROWDED_REPLICAS, CROWDED_WORKLOADS, Workload
from ..big.server import Cluster, big_cluster
from ..options import Options
from ..processes import scratch
from ..standins.proxy import Proxy
from ..standins.serving import serving
from ..table import Row, Rows, all_right, at_most, figure, percentile, progress

STRUGGLING_CAPACITY = 4


async def cluster(options: Options) -> Rows:
    listing, listing_all, runs, timings = [], [], [], []
    async with big_cluster(options) as big:
        pods, size = await big.api.list("Pod")
        for _ in range(options.repeat):
            listing.append(await time_to_list(big.api, ["Pod"]))
            listing_all.append(await time_to_list(big.api, KINDS))
            answer, run = await ask_json(options.binary, "What is broken?", {"KUBECONFIG": str(big.kubeconfig)})
            runs.append(run)
            timings.append(Timed(run.seconds, mistake(answer, big.broken) or gaps(answer)))
    floor, seconds = percentile(listing, 50), percentile((each.seconds for each in timings), 50)
    cpu = figure(percentile((run.cpu_seconds for run in runs), 50), "s of CPU")
    yield Row(f"A plain client lists {pods:,} pods of {size / pods / 1000:.1f} KB", figure(floor, "s"))
    yield Row(f"It lists all {len(KINDS)} kinds, side by side", figure(percentile(listing_all, 50), "s"))
    yield Row('"What is broken?", median', figure(percentile((run.seconds for run in runs), 50), "s", cpu))
    yield at_most("The same, beyond listing the pods", seconds - floor, 5, "s")
    yield at_most("Peak memory", max(run.peak_mib for run in runs), 150, "MiB")
    yield all_right("Faults on the first, middle and last page named; no gaps", [each.mistake for each in timings])


async def namespace(options: Options) -> Rows:
    async with big_cluster(options) as big:
        calm = [await ask_from_afar(options, big, math.inf) for _ in range(options.repeat)]
        struggling, refusing = await ask_from_afar(options, big, STRUGGLING_CAPACITY)
    seconds = percentile((timed.seconds for timed, _ in calm), 50)
    yield at_most(f"{CROWDED_WORKLOADS * CROWDED_REPLICAS} pods, 50 ms away, median", seconds, 2, "s")
    requests, at_once = max(proxy.requests for _, proxy in calm), max(proxy.most_in_flight for _, proxy in calm)
    yield Row("Requests", f"{requests}, at most {at_once} at once")
    yield all_right("Right, with no gaps", [timed.mistake for timed, _ in calm])
    refused = f"{refusing.refused} of {refusing.requests} requests refused"
    yield Row(f"With 429 above {STRUGGLING_CAPACITY} requests at once", figure(struggling.elapsed, "s", refused))
    yield all_right("Still right, with no gaps", [struggling.mistake])


async def hold(options: Options) -> Rows:
    """Keeps the cluster up, for profiling and for other runs to share."""
    async with big_cluster(options) as big:
        yield Row("Up until interrupted", f"KUBECONFIG={big.kubeconfig}")
        progress("Broken: " + ", ".join(f"{each.namespace}/{each.name}" for each in big.broken))
        await asyncio.Event().wait()


async def time_to_list(api: Api, kinds: Iterable[str]) -> float:
    began = time.monotonic()
    await asyncio.gather(*map(api.list, kinds))
    return time.monotonic() - began


async def ask_from_afar(options: Options, big: Cluster, capacity: float) -> tuple[Timed, Proxy]:
    proxy, broken = Proxy(big.api, capacity), big.broken[1]
    with scratch() as folder:
        async with serving(proxy.handle, big.api.access.server_tls()) as port:
            config = replace(big.api.access, url=f"https://127.0.0.1:{port}").write_kubeconfig(folder / "kubeconfig")
            question = f"What is wrong in {broken.namespace}?"
            answer, run = await ask_json(options.binary, question, {"KUBECONFIG": str(config)})
    return Timed(run.seconds, mistake(answer, [broken]) or gaps(answer)), proxy


def mistake(answer: Json, broken: list[Workload]) -> str | None:
    named = sorted("{namespace}/{name}".format(**cause["object"]) for cause in answer["causes"])
    if named != [f"{each.namespace}/{each.name}" for each in broken]:
        return f"named {', '.join(named) or 'nothing'}"
    said = str([answer["message"], answer["causes"], answer["evidence"]])
    return next(
        (f"no word of {each.fault.sign}" for each in broken if each.fault and each.fault.sign not in said), None
    )
