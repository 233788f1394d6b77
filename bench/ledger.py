"""Times `load-ledger` on made-up ledgers of a million rows, and checks each report in full."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import Figures, Timed, require

ROWS = 1_000_000
RUNS = 5


@dataclass(frozen=True)
class Shape:
    """Tasks whose rows are interleaved. Of a task's ten rows in turn, the last may be a re-read."""

    tasks: int
    re_reads: bool

    def lines(self, rows: int) -> Iterator[str]:
        for row in range(rows):
            turn, task = divmod(row, self.tasks)
            module, step = divmod(turn, 10)
            folder = f"src/Area{task % 97}/{'crème' if module % 10 == 0 else 'module'}{module}"
            if step < 8:
                kind = "test" if step % 2 else "interface"
                yield f"T-{task}\t{folder}/part{step}.py\t{kind}\t100\t-\n"
            elif step == 9 and self.re_reads:
                yield f"t-{task}\t./{folder.upper()}\\body8.py\timpl\t100\tediting\n"
            else:
                yield f"T-{task}\t{folder}/body{step}.py\timpl\t100\tediting\n"

    def is_report(self, rows: int) -> Callable[[str], bool]:
        each, violations = rows // self.tasks, rows // 10 if self.re_reads else 0
        figures = f"{each} loads, {each * 100} tokens, impl share 20.00%"
        head = "".join(f"task T-{task}: {figures}\n" for task in range(self.tasks))
        summary = f"\n{rows} loads, {violations} violations, ceiling 35.00% impl share\n"
        return lambda stdout: (
            stdout.startswith(head)
            and stdout.endswith(summary)
            and stdout.count("VIOLATION [RE-READ]") == violations
        )

    def timed(self, binary: Path, ledger: Path) -> Timed:
        with ledger.open("w", encoding="utf-8") as file:
            file.writelines(self.lines(ROWS))
        env = harness.isolated_env(ledger.parent / "home")
        argv = [str(binary), "load-ledger", ledger.name]
        return Timed(argv, ledger.parent, self.is_report(ROWS), env, int(self.re_reads))


SHAPES = {
    "clean": Shape(tasks=10_000, re_reads=False),
    "one_task": Shape(tasks=1, re_reads=False),
    "tenth_violates": Shape(tasks=10_000, re_reads=True),
}


def measure() -> Figures:
    binary = harness.release_binary()
    with harness.scratch() as folder:
        commands = {name: it.timed(binary, folder / f"{name}.tsv") for name, it in SHAPES.items()}
        seconds = harness.median_seconds(commands, RUNS)
        peak = max(harness.peak_mib(timed) for timed in commands.values())
    return {
        "rows": ROWS,
        "seconds": {name: round(median, 3) for name, median in seconds.items()},
        "slowest_seconds": round(max(seconds.values()), 3),
        "peak_mib": round(peak),
    }


def self_test() -> None:
    shape = Shape(tasks=1, re_reads=True)
    require(len(list(shape.lines(10))) == 10, "the ledger has the wrong number of rows")
    report = (
        "task T-0: 10 loads, 1000 tokens, impl share 20.00%\n"
        "VIOLATION [RE-READ] task T-0: an example\n"
        "10 loads, 1 violations, ceiling 35.00% impl share\n"
    )
    accepts = shape.is_report(10)
    require(accepts(report), "a right report was refused")
    for right, wrong in [("\n10 loads", "\n9 loads"), ("20.00", "0.00"), ("RE-READ", "OTHER")]:
        require(not accepts(report.replace(right, wrong)), f"a report with {wrong!r} was timed")


if __name__ == "__main__":
    harness.main(measure, self_test)
