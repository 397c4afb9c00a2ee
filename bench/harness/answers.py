"""Asking from the command line, and judging the answer."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .processes import Environment, Finished, measure

Json = dict[str, Any]


@dataclass(frozen=True)
class Timed:
    elapsed: float
    mistake: str | None

    @property
    def seconds(self) -> float:
        """The time to a right answer, so that a quick wrong one helps no figure."""
        return math.inf if self.mistake else self.elapsed


async def ask_json(binary: Path, question: str, env: Environment, *flags: str | Path) -> tuple[Json, Finished]:
    finished = await measure([binary, "ask", question, "--json", *flags], env)
    return json.loads(finished.output), finished


def gaps(answer: Json) -> str | None:
    unread = [read for read in answer["coverage"] if read["outcome"] in ("partial", "failed")]
    return "{} reads fell short, such as {read}: {detail}".format(len(unread), **unread[0]) if unread else None
