"""Made-up repositories for the status page, whose cost record `innerloop cost` itself writes."""

import json
import random
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from harness import isolated_env, output

NOW = datetime(2026, 9, 14, 12, tzinfo=UTC)
MARKUP = "<img src=x.png><script>document.title=1</script> & \"quotes\" </ul> 100% 'so'"
STATUSES = {"d": "done", "t": "todo", "c": "cancel"}
STEPS = [
    "Survey what exists",
    "Specify the contract",
    "Build the main path",
    "Handle bad input",
    "Measure against the baseline",
    "Write the manual page",
    "Record the evidence",
]
# The id, what it checks, days until its review, catches, proofs, runs and red runs.
GATES = [
    ("tests", "The unit and end-to-end tests", 96, 7, 3, 64, 9),
    ("clippy", "Lints, with warnings denied", 61, 3, 1, 58, 4),
    ("fuzz-parser", "A minute of fuzzing on the query parser", 33, 4, 2, 21, 4),
    ("licences", "No dependency under a copyleft licence", -6, 0, 0, 17, 0),
]


@dataclass(frozen=True)
class Plan:
    title: str
    kind: str
    status: str
    tier: str
    tasks: str
    """A letter of `STATUSES` for each."""


TYPICAL = [
    Plan("Store documents in segments", "product", "done", "L", "dddddd"),
    Plan("Tokenise and stem English", "product", "done", "M", "dddd"),
    Plan("Run the gates in CI", "meta", "done", "S", "dd"),
    Plan("Rank results with BM25", "product", "done", "M", "ddddd"),
    Plan("Parse phrase queries", "product", "done", "M", "dddcd"),
    Plan("Fuzz the query parser", "meta", "done", "M", "dddd"),
    Plan("Merge segments in the background", "product", "done", "L", "dddddd"),
    Plan("Highlight matches", "product", "done", "S", "ddd"),
    Plan("Recover from a torn write", "product", "done", "M", "ddddcd"),
    Plan("Benchmark harness and faster postings", "mixed", "done", "M", "dddd"),
    Plan("Filter by facets", "product", "done", "M", "ddddd"),
    Plan("Tolerate typos in queries", "product", "active", "M", "dddcttt"),
    Plan("Stream results over HTTP", "product", "active", "S", "ddtt"),
    Plan("Snapshot and restore an index", "product", "ready", "L", "ttttt"),
]


def empty(folder: Path) -> Path:
    root = folder / "empty"
    root.mkdir()
    return root


def typical(folder: Path, binary: Path) -> Path:
    return _repository(folder / "Example data", binary, TYPICAL, is_priced=True)


def large(folder: Path, binary: Path) -> Path:
    """500 workplans, with markup, long titles, no tasks and an unpriced model among them."""
    draw = random.Random(5)
    plans = [
        Plan(f"{plan.title}, part {number}", plan.kind, "done", plan.tier, plan.tasks)
        for number, plan in enumerate(draw.choices(TYPICAL[:11], k=494), 1)
    ]
    plans += [
        Plan("A plan that was given up", "product", "cancel", "S", "dtt"),
        Plan(MARKUP, "meta", "active", "L", "d" * 30 + "c" * 5 + "t" * 70),
        Plan("Unbroken" * 14, "meta", "active", "S", "dt"),
        Plan(
            "A very long title that " + "goes on and " * 9 + "ends", "mixed", "active", "M", "dct"
        ),
        Plan("بحث سريع في الفهرس", "product", "ready", "S", "tt"),
        Plan("Not yet broken into tasks", "product", "ready", "S", ""),
    ]
    return _repository(folder / "large", binary, plans, is_priced=False)


def _repository(root: Path, binary: Path, plans: list[Plan], is_priced: bool) -> Path:
    (root / "workplans").mkdir(parents=True)
    draw = random.Random(3)
    # Each is a commit's subject, and the dollars spent towards it.
    work: list[tuple[str, float]] = []
    for number, plan in enumerate(plans, 1):
        plan_id = f"WP-{number:04}"
        (root / "workplans" / f"{plan_id}.md").write_text(_workplan(plan_id, plan), "utf-8")
        for task, letter in enumerate(plan.tasks, 1):
            if letter == "d":
                work.append((f"{plan_id}-T{task:02}: Work", draw.lognormvariate(1.4, 0.7)))
        if number % 3 == 0:
            work.append(("Tidy up", draw.uniform(4, 11)))
    _gates(root)
    _record(root, binary, work, is_priced)
    return root


def _workplan(plan_id: str, plan: Plan) -> str:
    text = f"---\nid: {plan_id}\ntitle: {json.dumps(plan.title, ensure_ascii=False)}\n"
    text += f"kind: {plan.kind}\nstatus: {plan.status}\ntier: {plan.tier}\n---\n"
    for index, letter in enumerate(plan.tasks):
        text += f"\n## Task: {STEPS[index % len(STEPS)]}\n\n```task\n"
        text += f"id: {plan_id}-T{index + 1:02}\nstatus: {STATUSES[letter]}\n"
        text += "priority: high\n```\n" if index == 2 else "```\n"
    return text


def _gates(root: Path) -> None:
    registry, log = "", ""
    for gate, checks, days, catches, proofs, runs, red in GATES:
        registry += f'[[gate]]\nid = "{gate}"\nchecks = "{checks}"\nrun = "true"\n'
        registry += f"review_by = {(NOW + timedelta(days)).date()}\n"
        for catch in range(catches):
            date = (NOW - timedelta(3 * (catch + 9 - catches))).date()
            registry += f'[[gate.caught]]\ndate = {date}\nwhat = "An example"\n'
        for proof in range(proofs):
            registry += f'[[gate.proof]]\nname = "p{proof}"\nfile = "a"\nwrite = "b"\n'
        for run in range(runs):
            entry = {"version": 1, "at": NOW.isoformat(), "gate": gate, "seconds": 1.0}
            entry |= {"outcome": "failed" if run < red else "passed", "staged": False}
            log += json.dumps(entry) + "\n"
    (root / "gates.toml").write_text(registry)
    (root / ".innerloop").mkdir()
    (root / ".innerloop" / "runs.jsonl").write_text(log)


def _record(root: Path, binary: Path, work: list[tuple[str, float]], is_priced: bool) -> None:
    """Commits the work a few minutes apart, each after its response, and records the cost."""
    commits, responses = "", []
    for index, (subject, dollars) in enumerate(work):
        time = NOW - timedelta(days=1, minutes=5 * (len(work) - index))
        commits += "commit refs/heads/main\n"
        commits += f"committer Example <bench@example.com> {int(time.timestamp())} +0000\n"
        commits += f"data {len(subject)}\n{subject}\n"
        responses.append((time - timedelta(minutes=1), "example", dollars))
    responses.append((NOW - timedelta(minutes=5), "example", 9.4))
    if not is_priced:
        responses.append((NOW - timedelta(days=1, minutes=7), "unheard-of", 1.0))
    transcript = root.with_suffix(".jsonl")
    with transcript.open("w") as lines:
        for index, (time, model, dollars) in enumerate(responses):
            usage = {"input_tokens": round(dollars * 1e5), "output_tokens": 0}
            line = {"type": "assistant", "sessionId": "s", "cwd": str(root)}
            message = {"id": f"m{index}", "model": model, "usage": usage}
            print(
                json.dumps({**line, "timestamp": time.isoformat(), "message": message}), file=lines
            )
    rates = "input = 10\noutput = 10\ncache_read = 1\ncache_write_5m = 10\ncache_write_1h = 10\n"
    sheet = f'checked = {NOW.date()}\n[[rate]]\nmodel = "example"\n{rates}'
    (root / "prices.toml").write_text(sheet)

    env = isolated_env(root.parent / "home")
    output(["git", "init", "--quiet", "--initial-branch=main"], root, env)
    fast_import = ["git", "fast-import", "--quiet"]
    subprocess.run(fast_import, input=commits, text=True, cwd=root, env=env, check=True)
    record: list[str | Path] = ["cost", "--record", "--transcripts", transcript]
    output([binary, "--now", NOW.isoformat(), *record], root, env)
