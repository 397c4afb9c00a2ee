"""A plain client of the API server."""

import json
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from ..answers import Json

KINDS = {
    **dict.fromkeys(("Namespace", "Node", "Pod", "Service", "ConfigMap", "Event"), "/api/v1"),
    **dict.fromkeys(("Deployment", "ReplicaSet"), "/apis/apps/v1"),
    "EndpointSlice": "/apis/discovery.k8s.io/v1",
}
MERGE = {"Content-Type": "application/merge-patch+json"}


@dataclass(frozen=True)
class Access:
    url: str
    token: str
    certificate: Path
    key: Path

    def write_kubeconfig(self, file: Path) -> Path:
        cluster = {"server": self.url, "certificate-authority": str(self.certificate)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "big",
            "contexts": [{"name": "big", "context": {"cluster": "big", "user": "bench"}}],
            "clusters": [{"name": "big", "cluster": cluster}],
            "users": [{"name": "bench", "user": {"token": self.token}}],
        }
        file.write_text(json.dumps(config))
        return file

    def server_tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(self.certificate, self.key)
        return context


@dataclass(frozen=True)
class Api:
    access: Access
    http: aiohttp.ClientSession

    async def is_ready(self) -> bool:
        async with self.http.get("/readyz") as reply:
            return reply.ok

    async def put(self, kind: str, body: Json) -> Json:
        """Creates or updates an object, and then its status."""
        collection = path(kind, body["metadata"].get("namespace"))
        own = f"{collection}/{body['metadata']['name']}"
        wanted = {key: value for key, value in body.items() if key != "status"}
        writer = {"fieldManager": "kube-controller-manager" if "ownerReferences" in body["metadata"] else "helm"}
        reply = await self.http.post(collection, json=wanted, params=writer)
        if reply.status == 409:
            await reply.read()
            reply = await self.http.patch(own, json=wanted, params=writer, headers=MERGE)
        stored: Json = json.loads(await content(reply))
        if "status" in body:
            seen = {"observedGeneration": stored["metadata"].get("generation")}
            writer = {"fieldManager": "kubelet" if kind in ("Pod", "Node") else "kube-controller-manager"}
            patch = {"status": body["status"] | seen}
            await content(await self.http.patch(f"{own}/status", json=patch, params=writer, headers=MERGE))
        return stored

    async def list(self, kind: str) -> tuple[int, int]:
        """Counts objects and bytes without parsing them, so that the time is the server's."""
        objects, size, query = 0, 0, {"limit": "500"}
        while True:
            page = await content(await self.http.get(path(kind), params=query))
            objects, size = objects + page.count(b'"creationTimestamp":"'), size + len(page)
            if not (more := re.search(rb'"continue":"([^"]+)"', page[:2000])):
                return objects, size
            query["continue"] = more[1].decode()


@asynccontextmanager
async def connect(access: Access) -> AsyncIterator[Api]:
    connector = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=access.certificate), limit=0)
    headers = {"Authorization": f"Bearer {access.token}", "Accept-Encoding": "identity"}
    async with aiohttp.ClientSession(access.url, connector=connector, headers=headers, read_bufsize=2**22) as http:
        yield Api(access, http)


def path(kind: str, namespace: str | None = None) -> str:
    return KINDS[kind] + (f"/namespaces/{namespace}" if namespace else "") + f"/{kind.lower()}s"


async def content(reply: aiohttp.ClientResponse) -> bytes:
    body = await reply.read()
    if not reply.ok:
        raise aiohttp.ClientError(f"{reply.method} {reply.url.path}: {body[:400].decode()}")
    return body
