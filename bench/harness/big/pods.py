"""A workload's pods, as its author and the kubelet would write them."""

from hashlib import sha256

from ..answers import Json
from .plan import NODES, Workload, ago

TOKEN_MOUNT = {"name": "kube-api-access", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}
TOKEN_SOURCES = [
    {"serviceAccountToken": {"path": "token", "expirationSeconds": 3607}},
    {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}},
]


def digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()


def node_name(number: int) -> str:
    return f"pool-a-{number % NODES:03}"


def address(number: int) -> str:
    return f"10.64.{number % NODES}.{number // NODES + 2}"


def labels(workload: Workload) -> Json:
    return {"app.kubernetes.io/name": workload.name, "app.kubernetes.io/part-of": workload.namespace}


def template(workload: Workload, revision: int, **more_labels: str) -> Json:
    app = container("app", f"{workload.namespace}/{workload.name}:1.{revision}.0", 8080)
    app["envFrom"] = [{"configMapRef": {"name": workload.name}}]
    app["volumeMounts"] = [{"name": "config", "mountPath": "/etc/app"}, {"name": "tmp", "mountPath": "/tmp"}]
    sidecars = [container("proxy", "mesh/proxy:2.14.1", 15090)] if workload.has_sidecar else []
    volumes = [{"name": "config", "configMap": {"name": workload.name}}, {"name": "tmp", "emptyDir": {}}]
    annotations = {"prometheus.io/scrape": "true", "checksum/config": digest(workload.namespace, workload.name)}
    return {
        "metadata": {"labels": labels(workload) | more_labels, "annotations": annotations},
        "spec": {"containers": [app, *sidecars], "volumes": volumes, "serviceAccountName": "default"},
    }


def container(name: str, image: str, port: int) -> Json:
    settings = {"LOG_LEVEL": "info", "PORT": str(port), "GOMAXPROCS": "2", "REGION": "west", "BUILD": digest(image)[:9]}
    own_name: Json = {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
    return {
        "name": name,
        "image": f"registry.example/{image}",
        "ports": [{"name": name, "containerPort": port}],
        "env": [own_name, *({"name": key, "value": value} for key, value in settings.items())],
        "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"memory": "512Mi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": port}},
        "livenessProbe": {"httpGet": {"path": "/live", "port": port}, "initialDelaySeconds": 15},
    }


def pod(workload: Workload, replica_set: Json, number: int) -> Json:
    name = f"{replica_set['metadata']['name']}-{digest(number)[:5]}"
    metadata, spec = (replica_set["spec"]["template"][part] for part in ("metadata", "spec"))
    containers = [each | {"volumeMounts": [*each.get("volumeMounts", []), TOKEN_MOUNT]} for each in spec["containers"]]
    volumes = [*spec["volumes"], {"name": TOKEN_MOUNT["name"], "projected": {"sources": TOKEN_SOURCES}}]
    holds = dict.fromkeys(("PodReadyToStartContainers", "Initialized", "PodScheduled"), True)
    holds |= dict.fromkeys(("Ready", "ContainersReady"), not workload.fault)
    return {
        "metadata": metadata | {"name": name},
        "spec": spec | {"nodeName": node_name(number), "containers": containers, "volumes": volumes},
        "status": {
            "phase": "Running",
            "conditions": [condition(kind, value) for kind, value in holds.items()],
            "hostIP": f"10.0.0.{number % NODES + 2}",
            "podIP": address(number),
            "startTime": ago(600),
            "containerStatuses": [container_status(workload, name, each) for each in containers],
        },
    }


def container_status(workload: Workload, pod_name: str, spec: Json) -> Json:
    status = {key: spec[key] for key in ("name", "image", "resources", "volumeMounts")}
    status["imageID"] = f"{spec['image']}@sha256:{digest(spec['image'])}"
    status["containerID"] = f"containerd://{digest(pod_name, spec['name'])}"
    if not workload.fault or spec["name"] != "app":
        return status | {"ready": True, "started": True, "state": {"running": {"startedAt": ago(595)}}}
    waiting = {"reason": "CrashLoopBackOff", "message": "back-off 2m40s restarting failed container=app"}
    ended = {"reason": workload.fault.reason, "exitCode": workload.fault.exit_code}
    last = {"terminated": ended | {"startedAt": ago(33), "finishedAt": ago(30)}}
    return status | {"ready": False, "restartCount": 6, "state": {"waiting": waiting}, "lastState": last}


def condition(kind: str, holds: bool, **more: str) -> Json:
    return {"type": kind, "status": str(holds), "lastTransitionTime": ago(590), **more}
