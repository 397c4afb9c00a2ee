"""Beside HolmesGPT, with a model that answers at once, so that what is measured is each tool's own cost.

Its telemetry is switched off, but run this where there is no route out all the same.
"""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from ..answers import Json, ask_json
from ..incidents import Question, incidents
from ..options import Lacking, Options, need_programs
from ..processes import Environment, Finished, measure, scratch
from ..standins.model import SIGNATURE, Model, agree_with_briefing, scripted
from ..table import Row, Rows, all_right, figure, percentile

OFFLINE = {"ENABLE_TELEMETRY": "false", "ROBUSTA_AI": "false", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
# It tries every client that it finds on PATH, those of clouds included, so it is shown only these.
PROGRAMS = ("kubectl", "jq", "bash", "sh", "grep")
TOOL_CALLS = 3
MEASURES = {
    "Start to first model request, by when Inquest has read the cluster": "s",
    "From there to exit": "s",
    "Whole process": "s",
    "CPU": "s",
    "Peak memory": "MiB",
    "Sent to the model": "KB",
}


@dataclass(frozen=True)
class Trial:
    costs: dict[str, float]
    mistake: str | None


async def peer(options: Options) -> Rows:
    cluster, ours, theirs = incidents(options), [], []
    if not options.holmes:
        raise Lacking("--holmes")
    need_programs(*PROGRAMS)
    with scratch() as home:
        for name in PROGRAMS:
            (home / name).symlink_to(str(shutil.which(name)))
        env = {**cluster.env, "HOME": str(home), "PATH": str(home)}
        for question in [cluster.questions[0], *cluster.questions]:
            ours.append(await try_inquest(options.binary, question, env))
            theirs.append(await try_holmes(options.holmes, question, env))
    del ours[0], theirs[0]  # These filled the caches.
    for name, unit in MEASURES.items():
        for label, rank in (("median", 50), ("worst", 100)):
            inquest, holmes = (percentile((each.costs[name] for each in trials), rank) for trials in (ours, theirs))
            versus = f"HolmesGPT: {figure(holmes, unit)}, {figure(holmes / inquest, 'times')} that"
            yield Row(f"{name}, {label}", figure(inquest, unit, versus))
    yield all_right("Inquest was right", [each.mistake for each in ours])
    yield all_right("HolmesGPT ran its script", [each.mistake for each in theirs])


async def try_inquest(binary: Path, question: Question, env: Environment) -> Trial:
    async with scripted(agree_with_briefing) as model:
        answer, run = await ask_json(binary, question.text, {**env, **model.inquest_env})
    return trial(run, model, question.mistake_in(answer))


async def try_holmes(holmes: Path, question: Question, env: Environment) -> Trial:
    with scratch() as folder:
        async with scripted(lambda messages: investigate(question.namespace, messages)) as model:
            flags = ["--no-interactive", "--model=openai/gpt-4o", f"--json-output-file={folder}/result"]
            reach = {"OPENAI_API_BASE": model.url, "OPENAI_API_KEY": "-"}
            run = await measure([holmes, "ask", question.text, *flags], {**env, **OFFLINE, **reach})
        calls = json.loads((folder / "result").read_text())["tool_calls"]
    # A container that never started has no log, and the API says so with an error.
    done = sum(call["result"]["status"] in ("success", "no_data") or "waiting to start" in str(call) for call in calls)
    return trial(run, model, None if done == TOOL_CALLS else f"{question.namespace}: {done} tool calls worked")


def trial(run: Finished, model: Model, mistake: str | None) -> Trial:
    asked = model.request_times[0]
    costs = (
        asked - run.began,
        run.ended - asked,
        run.seconds,
        run.cpu_seconds,
        run.peak_mib,
        model.bytes_received / 1000,
    )
    return Trial(dict(zip(MEASURES, costs, strict=True)), mistake if SIGNATURE in run.output else "no answer")


def investigate(namespace: str, messages: list[Json]) -> Json:
    """The least that an investigation takes: list the pods, then describe the worst one and read its log."""
    results = [str(message["content"]) for message in messages if message["role"] == "tool"]
    if not results:
        return {"tool_calls": [kubectl("get", f"pods -n {namespace}")]}
    pods = re.findall(r"^(\S+) +(\d+)/(\d+) ", results[0], re.MULTILINE)
    if len(results) > 1 or not pods:
        return {"content": SIGNATURE}
    pod, _, _ = min(pods, key=lambda each: each[1] == each[2])
    log = tool_call("fetch_pod_logs", {"namespace": namespace, "pod_name": pod})
    return {"tool_calls": [kubectl("describe", f"pod {pod} -n {namespace}"), log]}


def kubectl(verb: str, rest: str) -> Json:
    return tool_call("bash", {"command": f"kubectl {verb} {rest}", "suggested_prefixes": [f"kubectl {verb}"]})


def tool_call(name: str, arguments: Json) -> Json:
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": f"call{abs(hash(str(function)))}", "type": "function", "function": function}
