"""Reading, redacting and templating logs, beside drain3, which only makes templates."""

import json
import shutil
import time
from datetime import datetime, timedelta
from pathlib import Path

from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig

from ..answers import Json, ask_json
from ..loglines import FATAL, FATAL_SIGN, FORMATS, SECRET, Writer
from ..options import Lacking, Options
from ..processes import Finished, scratch
from ..table import Row, Rows, all_right, at_least, at_most, figure, progress

START, END = datetime(2025, 1, 1, 11, 10), datetime(2025, 1, 1, 12)
MOST_PODS = 100
DRAIN_SAMPLE_BYTES = 3_000_000
DRAIN_MASKS = [MaskingInstruction(r"\b[0-9a-f]*\d[0-9a-f]*\b", "ID")]
FLAT = 1.25


async def logs(options: Options) -> Rows:
    sizes, runs, mistakes = (options.megabytes // 10, options.megabytes), [], []
    for megabytes in sizes:
        snapshot = generated(options.work / f"logs-{megabytes}", megabytes)
        answer, run = await ask_json(options.binary, "What is wrong in shop?", {}, "--snapshot", snapshot)
        runs.append(run)
        mistakes.append(unread(snapshot, answer, run) or misread(answer))
    for row in speeds(f"{len(FORMATS)} generated formats", snapshot, run):
        yield row
    peaks = " and ".join(figure(run.peak_mib, "MiB") for run in runs)
    yield at_most(
        f"Peak memory at {sizes[1]:,} MB over {sizes[0]} MB", run.peak_mib / runs[0].peak_mib, FLAT, "times", peaks
    )
    yield all_right("Every byte read, the fatal last line found, no secret shown", mistakes)
    if options.logs:
        with scratch() as snapshot:
            copy_in(options.logs, snapshot)
            answer, run = await ask_json(options.binary, "What is wrong in shop?", {}, "--snapshot", snapshot)
            for row in speeds("Your logs", snapshot, run):
                yield row
            yield all_right("Every byte read", [unread(snapshot, answer, run)])


def speeds(label: str, snapshot: Path, run: Finished) -> list[Row]:
    megabytes = size(snapshot) / 1e6
    ours, theirs = megabytes / run.cpu_seconds, drain_speed(snapshot)
    return [
        at_least(f"{label}, {megabytes:,.0f} MB", ours, 100, "MB a CPU-second"),
        at_least("Against drain3", ours / theirs, 20, "times", figure(theirs, "MB a CPU-second")),
    ]


def drain_speed(snapshot: Path) -> float:
    """On the same share of each file, with or without masks, whichever is faster for that file."""
    share, read, seconds = min(1, DRAIN_SAMPLE_BYTES / size(snapshot)), 0, 0.0
    for file in log_files(snapshot):
        with file.open(errors="replace") as log:
            lines = log.readlines(int(file.stat().st_size * share) + 1)
        read += sum(map(len, lines))
        seconds += min(drain_seconds(lines, masks) for masks in (DRAIN_MASKS, []))
    return read / 1e6 / seconds


def drain_seconds(lines: list[str], masks: list[MaskingInstruction]) -> float:
    config = TemplateMinerConfig()
    config.masking_instructions = masks
    miner, began = TemplateMiner(config=config), time.process_time()
    for line in lines:
        miner.add_log_message(line)
    return time.process_time() - began


def unread(snapshot: Path, answer: Json, run: Finished) -> str | None:
    if partial := [read["detail"] for read in answer["coverage"] if read["outcome"] == "partial"]:
        return str(partial[0])
    return f"read {run.bytes_read:,.0f} of {size(snapshot):,} bytes" if run.bytes_read < size(snapshot) else None


def misread(answer: Json) -> str | None:
    if SECRET in str(answer):
        return "showed a secret"
    return None if FATAL_SIGN in answer["message"] else "missed the fatal line"


def generated(snapshot: Path, megabytes: int) -> Path:
    if (snapshot / "snapshot.json").exists():
        return snapshot
    progress(f"Writing {megabytes:,} MB of logs to {snapshot}, once.")
    writer, each_size = Writer(megabytes), megabytes * 10**6 // len(FORMATS)
    for record in FORMATS:
        with log_file(snapshot, record.__name__).open("w") as log:
            written = 0
            while written < each_size:
                at = START + (END - START) * (written / each_size) + timedelta(microseconds=1)
                stamp = f"{at.isoformat(timespec='microseconds')}{writer.getrandbits(9):03}Z "  # The kubelet's.
                written += log.write(stamp + record(writer, at).replace("\n", f"\n{stamp}") + "\n")
            if record is FORMATS[-1]:
                log.write(f"{stamp}{FATAL}\n")
    add_pods(snapshot)
    return snapshot


def copy_in(own: Path, snapshot: Path) -> None:
    if not (files := sorted(own.rglob("*.log"))):
        raise Lacking(f"*.log files in {own}")
    for index, file in enumerate(files):
        with file.open("rb") as source, log_file(snapshot, f"own-{index % MOST_PODS}").open("ab") as log:
            shutil.copyfileobj(source, log)
    add_pods(snapshot)


def add_pods(snapshot: Path) -> None:
    """A running pod for each log."""
    container = {"name": "app", "ready": True, "state": {"running": {"startedAt": f"{START.isoformat()}Z"}}}
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [container]}
    pod = {"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "app"}]}, "status": status}
    pods = [pod | {"metadata": {"namespace": "shop", "name": file.parent.name}} for file in log_files(snapshot)]
    (snapshot / "objects").mkdir(exist_ok=True)
    (snapshot / "objects/pods.json").write_text(json.dumps({"kind": "List", "items": pods}))
    (snapshot / "snapshot.json").write_text(json.dumps({"format": 1, "taken_at": f"{END.isoformat()}Z"}))


def log_file(snapshot: Path, pod: str) -> Path:
    (snapshot / "logs/shop" / pod).mkdir(parents=True, exist_ok=True)
    return snapshot / "logs/shop" / pod / "app.log"


def log_files(snapshot: Path) -> list[Path]:
    return sorted(snapshot.rglob("*.log"))


def size(snapshot: Path) -> int:
    return sum(file.stat().st_size for file in log_files(snapshot))
