"""Time `innerloop run` beside just and make: a chain of 200 trivial steps, and a single step.

Step N of every tool is the same command, which renames the file N to N+1. So the file reaches its
last name only if every step ran once and in order. innerloop's steps are gates, so its times
include the self-test, a hash of the tree and an entry in the run log for each step.

make and innerloop start a plain command without a shell. `shell_chain` adds a redirection, so that
all three need one.
"""

from collections.abc import Callable
from pathlib import Path

import harness
from harness import Figures, Timed, require

JUST = "rust-just==1.59.0"
CHAIN = 200


def write_project(folder: Path, steps: int, suffix: str, env: dict[str, str]) -> None:
    """The same chain for the three tools, in a git repository."""
    (folder / "baton").mkdir(parents=True)
    (folder / "baton" / "0").touch()
    gates, recipes = [], []
    for number in range(steps):
        command = f"mv baton/{number} baton/{number + 1}{suffix}"
        need = f"s{number - 1}" if number else ""
        needs = f'needs = ["{need}"]\n' if need else ""
        gates.append(f'[[gate]]\nid = "s{number}"\nrun = "{command}"\n{needs}')
        recipes.append(f"s{number}: {need}\n\t@{command}\n")
    (folder / "gates.toml").write_text("\n".join(gates))
    (folder / "justfile").write_text("\n".join(recipes))
    (folder / "Makefile").write_text("\n".join(recipes))
    (folder / ".gitignore").write_text("baton\n")
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the chain"]):
        harness.output(["git", *arguments], folder, env)


def ran_in_order(folder: Path, steps: int) -> Callable[[str], bool]:
    """Checks where the file is, and puts it back so that the next run must move it again."""

    def check(_stdout: str) -> bool:
        last = folder / "baton" / str(steps)
        has_arrived = list(last.parent.iterdir()) == [last]
        if has_arrived:
            last.rename(last.with_name("0"))
        return has_arrived

    return check


def compare(binary: Path, just: Path, steps: int, runs: int, suffix: str = "") -> dict[str, float]:
    with harness.scratch() as scratch:
        env, folder = harness.isolated_env(scratch / "home"), scratch / "project"
        write_project(folder, steps, suffix, env)
        last, check = f"s{steps - 1}", ran_in_order(folder, steps)
        seconds = harness.median_seconds(
            {
                "innerloop": Timed([binary, "run", "-j", "1", last], folder, check, env),
                "just": Timed([just, last], folder, check, env),
                "make": Timed(["make", last], folder, check, env),
            },
            runs,
        )
        logs = (folder / ".innerloop").glob("runs*.jsonl")
        logged = sum(len(log.read_text().splitlines()) for log in logs)
        require(logged == steps * (runs + 1), f"the run log holds {logged} runs")
    return {
        **{f"{tool}_ms": round(time * 1000, 2) for tool, time in seconds.items()},
        "ratio_to_just": round(seconds["innerloop"] / seconds["just"], 3),
        "ratio_to_make": round(seconds["innerloop"] / seconds["make"], 3),
    }


def measure() -> Figures:
    binary, just = harness.release_binary(), harness.pip_peer(JUST) / "bin" / "just"
    return {
        "just": harness.output([just, "--version"]).strip(),
        "make": harness.output(["make", "--version"]).splitlines()[0],
        "chain": compare(binary, just, CHAIN, runs=11),
        "shell_chain": compare(binary, just, CHAIN, runs=11, suffix=" >/dev/null"),
        "single": compare(binary, just, 1, runs=200),
    }


def self_test() -> None:
    with harness.scratch() as folder:
        check, baton = ran_in_order(folder, 3), folder / "baton"
        baton.mkdir()
        (baton / "2").touch()
        require(not check(""), "a run that stopped short was accepted")
        (baton / "2").rename(baton / "3")
        require(check(""), "a complete run was refused")
        require(not check(""), "one run's work was accepted for the next")


if __name__ == "__main__":
    harness.main(measure, self_test)
