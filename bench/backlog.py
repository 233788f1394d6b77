"""Time `status` beside Backlog.md's list, and `loop-lint` beside rumdl, on 700 made-up tasks."""

import json
import random
import re
from pathlib import Path

from harness import (
    Figures,
    Timed,
    isolated_env,
    main,
    median_seconds,
    npm_peer,
    output,
    pip_peer,
    release_binary,
    require,
    scratch,
)

TASKS = 700
BACKLOG_VERSION = "1.52.0"
RUMDL_VERSION = "0.3.5"
CONFIG = """project_name: "Example"
statuses: ["To Do", "In Progress", "Done"]
task_prefix: "task"
remote_operations: false
check_active_branches: false
"""
WORDS = "the a parser reads each key and names its line when it cannot be saved or found"


def task(number: int, chance: random.Random) -> str:
    """About 3.5 kB, in the sections that Backlog.md writes."""

    def sentence() -> str:
        return " ".join(chance.choices(WORDS.split(), k=14)).capitalize() + "."

    status = chance.choices(["Done", "To Do", "In Progress"], [8, 2, 1])[0]
    after = f"[task-{number - 1}]" if number % 3 == 0 else "[]"
    criteria = "".join(f"- [x] #{index} {sentence()}\n" for index in range(1, 7))
    notes = "".join(f"- `src/f{index}.ts`: {sentence()}\n" for index in range(30))
    return (
        f"---\nid: TASK-{number}\ntitle: Step {number}\nstatus: {status}\nassignee:\n  - '@ana'\n"
        f"created_date: '2026-01-05 10:00'\nlabels: []\ndependencies: {after}\n---\n\n"
        f"## Description\n\n{' '.join(sentence() for _ in range(6))}\n\n"
        f"## Acceptance Criteria\n\n{criteria}\n## Implementation Notes\n\n{notes}"
    )


def lists_every_task(stdout: str) -> bool:
    return len(set(re.findall(r"\btask-(\d+)\b", stdout, re.IGNORECASE))) == TASKS


def examined_every_task(stdout: str) -> bool:
    return f"Examined {TASKS} workplans" in stdout


def write_backlog(root: Path, env: dict[str, str]) -> None:
    (root / "backlog/tasks").mkdir(parents=True)
    (root / "backlog/config.yml").write_text(CONFIG)
    chance = random.Random(700)
    for number in range(1, TASKS + 1):
        (root / f"backlog/tasks/task-{number} - Step-{number}.md").write_text(task(number, chance))
    for arguments in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "-m", "Plan"]):
        output(["git", *arguments], root, env)


def measure() -> Figures:
    binary = release_binary()
    backlog = npm_peer("backlog.md", BACKLOG_VERSION) / ".bin/backlog"
    rumdl = pip_peer(f"rumdl=={RUMDL_VERSION}") / "bin/rumdl"
    with scratch() as folder:
        root, env = folder / "repo", isolated_env(folder / "home")
        write_backlog(root, env)
        commands = {
            "status": Timed([binary, "status"], root, examined_every_task, env),
            "backlog": Timed([backlog, "task", "list", "--plain"], root, lists_every_task, env),
            "lint": Timed([binary, "loop-lint"], root, examined_every_task, env),
            # Each file has a line that is too long for it, so it names them all and exits 1.
            "rumdl": Timed([rumdl, "check", "--no-cache", "."], root, lists_every_task, env, 1),
        }
        seconds = median_seconds(commands, runs=9)
    return {
        "ms": {name: value * 1000 for name, value in seconds.items()},
        "status_speedup": seconds["backlog"] / seconds["status"],
        "lint_speedup": seconds["rumdl"] / seconds["lint"],
    }


def self_test() -> None:
    listing = [f"TASK-{number} - Step" for number in range(1, TASKS + 1)]
    require(lists_every_task(json.dumps(listing)), "a whole list was refused")
    require(not lists_every_task(json.dumps([*listing[1:], listing[1]])), "a lost task went unseen")


if __name__ == "__main__":
    main(measure, self_test)
