"""The command line."""

import argparse
import shutil
from collections.abc import Collection
from pathlib import Path

PROJECT = Path(__file__).parents[2]


class Lacking(Exception):
    """Names what a scenario needs and has not been given."""


class Options(argparse.Namespace):
    scenarios: list[str]
    binary: Path
    work: Path
    pods: int
    kubeconfig: Path | None
    prometheus: str | None
    alertmanager: str | None
    questions: Path | None
    limit: int | None
    repeat: int
    megabytes: int
    logs: Path | None
    minutes: int
    holmes: Path | None


def parse(usual: Collection[str], others: Collection[str]) -> Options:
    parser = argparse.ArgumentParser("bench/run", description="Measures Inquest against its targets.")
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help=f"default: {' '.join(usual)}; also: {' '.join(others)}")
    add("--binary", type=absolute, help="default: build one with cargo")
    add("--work", type=absolute, default=PROJECT / "target/bench", help="where the large cluster's data is kept")
    add("--pods", type=int, default=14_000, help="in the large cluster")
    add("--kubeconfig", type=absolute, help="of a cluster with incidents; the ambient one is never used")
    add("--prometheus", metavar="URL", help="of that cluster")
    add("--alertmanager", metavar="URL", help="of that cluster")
    add("--questions", type=absolute, help='about it, in JSON: [{"question", "namespace", "causes": ["Kind/name"]}]')
    add("--limit", type=int, help="take only so many questions")
    add("--repeat", type=int, default=3, help="how often each question is asked")
    add("--megabytes", type=int, default=1000, help="of generated logs")
    add("--logs", type=absolute, help="a folder of your own *.log files, to be read as well")
    add("--minutes", type=int, default=60, help="of the soak")
    add("--holmes", type=absolute, help="the HolmesGPT program, for the peer scenario")
    options = parser.parse_intermixed_args(namespace=Options())
    if unknown := set(options.scenarios) - {*usual, *others}:
        parser.error(f"no such scenario: {', '.join(unknown)}")
    options.scenarios = options.scenarios or list(usual)
    return options


def absolute(path: str) -> Path:
    return Path(path).absolute()


def need_programs(*names: str) -> None:
    if missing := [name for name in names if not shutil.which(name)]:
        raise Lacking(f"{' and '.join(missing)} on PATH")
