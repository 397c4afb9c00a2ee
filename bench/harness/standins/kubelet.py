"""Serves container logs to the API server."""

from aiohttp import web

from ..big.plan import Workload, ago
from .serving import Handler


def kubelet(workloads: list[Workload]) -> Handler:
    faults = {(each.namespace, each.name): each.fault for each in workloads}

    async def logs(request: web.BaseRequest) -> web.Response:
        namespace, pod, container = request.path.split("/")[-3:]
        lines = [f"INFO GET /v1/items/{each * 7919} status=200 took={each % 40}ms" for each in range(200)]
        if container == "app" and (fault := faults[namespace, pod.rsplit("-", 2)[0]]):
            lines = ["INFO starting", "INFO reading /etc/app/settings.yaml", fault.last_line]
        return web.Response(text="".join(f"{ago(30 + len(lines) - at)} {line}\n" for at, line in enumerate(lines)))

    return logs
