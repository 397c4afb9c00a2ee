"""Writes what people and controllers would have written, since no controller runs."""

import asyncio
import json
from collections.abc import Iterable
from typing import Any

from ..answers import Json
from . import pods
from .api import Api
from .plan import NODES, Workload, ago


async def nodes(api: Api, kubelet_port: int) -> None:
    room = {"cpu": "32", "memory": "128Gi", "pods": "256"}
    pressures = [pods.condition(f"{kind}Pressure", False) for kind in ("Memory", "Disk", "PID")]
    status = {
        "capacity": room,
        "allocatable": room,
        "conditions": [*pressures, pods.condition("Ready", True, reason="KubeletReady", lastHeartbeatTime=ago(0))],
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet_port}},
        "images": [{"names": [f"registry.example/base@sha256:{pods.digest(each)}"]} for each in range(50)],
    }
    for name in map(pods.node_name, range(NODES)):
        await api.put(
            "Node", {"metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}}, "status": status}
        )


async def workloads(api: Api, planned: list[Workload]) -> None:
    async def work_through(queue: Iterable[Workload]) -> None:
        for each in queue:
            await workload(api, each)

    for namespace in {each.namespace for each in planned}:
        await api.put("Namespace", {"metadata": {"name": namespace}})
    shared = iter(planned)
    await asyncio.gather(*(work_through(shared) for _ in range(8)))


async def workload(api: Api, plan: Workload) -> None:
    async def put(kind: str, name: str, owner: Json | None = None, **body: Any) -> Json:
        metadata: Json = {"name": name, "namespace": plan.namespace, "labels": pods.labels(plan)}
        if owner:
            metadata["ownerReferences"] = [reference(owner) | {"controller": True}]
        return await api.put(kind, body | {"metadata": metadata | body.get("metadata", {})})

    settings = "".join(f"feature_{each}: {pods.digest(plan.name, each)[:12]}\n" for each in range(20))
    await put("ConfigMap", plan.name, data={"settings.yaml": settings, "CACHE_SECONDS": "300"})
    deployment = await put("Deployment", plan.name, **controller(plan, 2, plan.replicas, is_deployment=True))
    for revision, replicas in ((1, 0), (2, plan.replicas)):
        name = f"{plan.name}-{template_hash(plan, revision)}"
        replica_set = await put("ReplicaSet", name, deployment, **controller(plan, revision, replicas))
    endpoints = []
    for number in range(plan.first_pod, plan.first_pod + plan.replicas):
        pod = await put("Pod", "", replica_set, **pods.pod(plan, replica_set, number))
        endpoint = {"addresses": [pods.address(number)], "conditions": {"ready": not plan.fault}}
        endpoints.append(endpoint | {"nodeName": pods.node_name(number), "targetRef": reference(pod)})
        if plan.fault or number % 7 == 0:
            await put("Event", f"{pod['metadata']['name']}.1", **event(plan, pod))
    ports = [{"name": "http", "port": 8080}]
    service = await put("Service", plan.name, spec={"selector": pods.labels(plan), "ports": ports})
    labelled = {"labels": {"kubernetes.io/service-name": plan.name}}
    content: Json = {"metadata": labelled, "addressType": "IPv4", "endpoints": endpoints, "ports": ports}
    await put("EndpointSlice", f"{plan.name}-1", service, **content)


def controller(plan: Workload, revision: int, replicas: int, *, is_deployment: bool = False) -> Json:
    hashed = {} if is_deployment else {"pod-template-hash": template_hash(plan, revision)}
    selector = {"matchLabels": pods.labels(plan) | hashed}
    spec = {"replicas": replicas, "selector": selector, "template": pods.template(plan, revision, **hashed)}
    annotations = {"deployment.kubernetes.io/revision": str(revision)}
    ready = 0 if plan.fault else replicas
    status: Json = {"replicas": replicas, "readyReplicas": ready, "availableReplicas": ready}
    if is_deployment:
        annotations["kubectl.kubernetes.io/last-applied-configuration"] = json.dumps({"spec": spec})
        progressing = pods.condition("Progressing", True, reason="NewReplicaSetAvailable")
        status |= {"updatedReplicas": replicas, "conditions": [pods.condition("Available", ready > 0), progressing]}
    return {"metadata": {"annotations": annotations}, "spec": spec, "status": status}


def event(plan: Workload, pod: Json) -> Json:
    backing_off = {"type": "Warning", "reason": "BackOff", "message": "Back-off restarting failed container app"}
    started = {"type": "Normal", "reason": "Started", "message": "Started container app"}
    seen = {"firstTimestamp": ago(590), "lastTimestamp": ago(20 if plan.fault else 590), "count": 1}
    about = {"involvedObject": reference(pod) | {"namespace": plan.namespace}, "source": {"component": "kubelet"}}
    return {**(backing_off if plan.fault else started), **seen, **about}


def template_hash(plan: Workload, revision: int) -> str:
    return pods.digest(plan.namespace, plan.name, revision)[:10]


def reference(to: Json) -> Json:
    return {key: to[key] for key in ("apiVersion", "kind")} | {key: to["metadata"][key] for key in ("name", "uid")}
