"""Starts the cluster, or joins one that `bench/run hold` keeps up."""

import fcntl
import secrets
import subprocess
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..options import Lacking, Options, need_programs
from ..processes import Command, free_port, running, until
from ..standins.kubelet import kubelet
from ..standins.serving import serving
from ..table import progress
from . import fill, plan
from .api import KINDS, Access, Api, connect


@dataclass(frozen=True)
class Cluster:
    api: Api
    kubeconfig: Path
    broken: list[plan.Workload]


@asynccontextmanager
async def big_cluster(options: Options) -> AsyncIterator[Cluster]:
    folder, workloads = options.work / f"cluster-{options.pods}", plan.workloads(options.pods)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    async with AsyncExitStack() as stack:
        if take(stack.enter_context((folder / "lock").open("w"))):
            api = await start(stack, folder, workloads)
        else:
            if not (folder / "filled").exists():
                raise Lacking(f"the run that is filling {folder} to finish")
            api = await stack.enter_async_context(connect(access(folder)))
        broken = [each for each in workloads if each.fault]
        await fill.workloads(api, broken)  # Their crashes must be recent, however old the data is.
        yield Cluster(api, api.access.write_kubeconfig(folder / "kubeconfig"), broken)


async def start(stack: AsyncExitStack, folder: Path, workloads: list[plan.Workload]) -> Api:
    need_programs("etcd", "kube-apiserver", "openssl")
    port, etcd_url = free_port(), f"http://127.0.0.1:{free_port()}"
    (folder / "url").write_text(f"https://127.0.0.1:{port}")
    if not (folder / "tokens.csv").exists():
        make_credentials(folder)
    await stack.enter_async_context(running(etcd(folder, etcd_url)))
    await stack.enter_async_context(running(api_server(folder, etcd_url, port)))
    api = await stack.enter_async_context(connect(access(folder)))
    await until("the API server", api.is_ready, 180)
    await fill.nodes(api, await stack.enter_async_context(serving(kubelet(workloads), api.access.server_tls())))
    if not (folder / "filled").exists():
        progress(f"Filling {folder} with {len(workloads):,} Deployments. This takes minutes, once.")
        await fill.workloads(api, workloads)
        (folder / "filled").touch()

    async def lists_everything() -> object:
        return [await api.list(kind) for kind in KINDS]

    await until("the API server's caches", lists_everything, 180)
    return api


def take(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def access(folder: Path) -> Access:
    token = (folder / "tokens.csv").read_text().split(",")[0]
    return Access((folder / "url").read_text(), token, folder / "tls.crt", folder / "tls.key")


def make_credentials(folder: Path) -> None:
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=bench -keyout tls.key -out tls.crt"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    (folder / "tokens.csv").write_text(f"{secrets.token_hex()},bench,bench,system:masters\n")


def etcd(folder: Path, url: str) -> Command:
    return [
        "etcd",
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={url}",
        f"--advertise-client-urls={url}",
        f"--listen-peer-urls=http://127.0.0.1:{free_port()}",
        "--unsafe-no-fsync",
    ]


def api_server(folder: Path, etcd_url: str, port: int) -> Command:
    return [
        "kube-apiserver",
        f"--etcd-servers={etcd_url}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        f"--tls-cert-file={folder}/tls.crt",
        f"--tls-private-key-file={folder}/tls.key",
        f"--token-auth-file={folder}/tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://bench.example",
        f"--service-account-key-file={folder}/tls.key",
        f"--service-account-signing-key-file={folder}/tls.key",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--endpoint-reconciler-type=none",
        "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        "--kubelet-preferred-address-types=InternalIP",
        "--event-ttl=87600h",
    ]
