"""Time `innerloop run` beside just and make: a chain of 200 trivial steps, and a single step.

Every step of every tool is the same shell command, which appends its number to a file. A run counts
only if that file then holds each number once, in order. innerloop's steps are gates, so its times
include the self-test, a hash of the tree and an entry in the run log for each step.
"""

from collections.abc import Callable
from pathlib import Path

import harness
from harness import Figures, Timed, require

JUST = "rust-just==1.59.0"
CHAIN = 200


def command(number: int) -> str:
    return f"echo {number} >> trace"


def write_project(folder: Path, steps: int, env: dict[str, str]) -> None:
    """The same chain for the three tools, in a git repository."""
    folder.mkdir()
    gates, recipes = [], []
    for number in range(steps):
        need = f"s{number - 1}" if number else ""
        needs = f'needs = ["{need}"]\n' if need else ""
        gates.append(f'[[gate]]\nid = "s{number}"\nrun = "{command(number)}"\n{needs}')
        recipes.append(f"s{number}: {need}\n\t@{command(number)}\n")
    (folder / "gates.toml").write_text("\n".join(gates))
    (folder / "justfile").write_text("\n".join(recipes))
    (folder / "Makefile").write_text("\n".join(recipes))
    (folder / ".gitignore").write_text("trace\n")
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the chain"]):
        harness.output(["git", *arguments], folder, env)


def ran_in_order(folder: Path, steps: int) -> Callable[[str], bool]:
    """Checks the trace, and removes it so that the next run must write its own."""

    def check(_stdout: str) -> bool:
        trace = folder / "trace"
        numbers = trace.read_text().split() if trace.exists() else []
        trace.unlink(missing_ok=True)
        return numbers == [str(number) for number in range(steps)]

    return check


def compare(binary: Path, just: Path, steps: int, runs: int) -> dict[str, float]:
    with harness.scratch() as scratch:
        env, folder = harness.isolated_env(scratch / "home"), scratch / "project"
        write_project(folder, steps, env)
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
        "chain": compare(binary, just, CHAIN, runs=15),
        "single": compare(binary, just, 1, runs=200),
    }


def self_test() -> None:
    with harness.scratch() as folder:
        check = ran_in_order(folder, 3)
        for wrong in ("0\n1\n", "0\n2\n1\n", "0\n1\n1\n2\n"):
            (folder / "trace").write_text(wrong)
            require(not check(""), f"the trace {wrong!r} was accepted")
        (folder / "trace").write_text("0\n1\n2\n")
        require(check(""), "a complete trace was refused")
        require(not check(""), "one run's trace was accepted for the next")


if __name__ == "__main__":
    harness.main(measure, self_test)
