"""The caller's cluster with incidents, and questions whose answers are known."""

import json
import re
from dataclasses import dataclass

from .answers import Json
from .options import Lacking, Options
from .processes import Environment


@dataclass(frozen=True)
class Question:
    text: str
    namespace: str
    causes: list[str]  # Any one Kind/name is right. With none, nothing is wrong.

    def mistake_in(self, answer: Json) -> str | None:
        first = next(("{kind}/{name}".format(**cause["object"]) for cause in answer["causes"]), "no cause")
        is_right = first in self.causes if self.causes else answer["verdict"] in ("healthy", "recovered")
        return None if is_right else f"{self.namespace}: {answer['verdict']}, {first}"

    def mistake_in_message(self, message: str) -> str | None:
        """Slack gets only prose, whose first line has to name the cause."""
        headline = message.partition("\n")[0]
        names = "|".join(re.escape(cause.partition("/")[2]) for cause in self.causes)
        is_right = re.match(f"[🔴🟠].*`({names})[`:]" if self.causes else "🟢", headline)
        return None if is_right else f"{self.namespace}: {headline[:120]}"


@dataclass(frozen=True)
class Incidents:
    env: Environment
    questions: list[Question]

    @property
    def faults(self) -> list[Question]:
        return [question for question in self.questions if question.causes]


def incidents(options: Options) -> Incidents:
    if not options.kubeconfig or not options.questions:
        raise Lacking("--kubeconfig and --questions")
    urls = {"PROMETHEUS_URL": options.prometheus, "ALERTMANAGER_URL": options.alertmanager}
    env = {"KUBECONFIG": str(options.kubeconfig)} | {name: url for name, url in urls.items() if url}
    listed = json.loads(options.questions.read_text())[: options.limit]
    return Incidents(env, [Question(each["question"], each["namespace"], each["causes"]) for each in listed])
