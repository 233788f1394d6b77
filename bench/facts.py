"""`facts-check` on generated repositories: its time, and what it makes of planted errors."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

from harness import (
    Figures,
    Timed,
    isolated_env,
    main,
    median_seconds,
    output,
    release_binary,
    require,
    scratch,
)

FACTS = 10
WRONG_EVERY = 20
RUNS = 30
PROSE = "The 3 parsers of version 2.4 read *most* input, as [the notes](notes.md) say. " * 4

Place = tuple[str, int]


def value(fact: int) -> int:
    return 246_250 + 1_111 * fact


def document(number: int, with_errors: bool) -> tuple[str, set[int]]:
    """A page that quotes every fact, and the lines on which it is wrong."""
    lines, wrong = [f"# Page {number}"], set()
    for fact in range(FACTS):
        is_wrong = with_errors and (number + fact) % WRONG_EVERY == 0
        # A longer number that ends in the right one is the error that is easiest to miss.
        quoted = value(fact) + 1_000_000 * is_wrong
        lines += ["", PROSE, f"It has **{quoted:,} lines** <!-- fact:f{fact} --> in 9 crates."]
        if is_wrong:
            wrong.add(len(lines))
    return "\n".join(lines) + "\n", wrong


def write_pages(root: Path, count: int, with_errors: bool) -> set[Place]:
    planted: set[Place] = set()
    for number in range(count):
        text, wrong = document(number, with_errors)
        (root / f"{number}.md").write_text(text)
        planted |= {(f"{number}.md", line) for line in wrong}
    return planted


def repository(root: Path, count: int, binary: Path, env: Mapping[str, str]) -> Timed:
    root.mkdir()
    table = '[[fact]]\nkey = "f{}"\nrun = "echo {}"\nformat = "{{:,}} lines"\n'
    (root / "gates.toml").write_text("".join(table.format(n, value(n)) for n in range(FACTS)))
    write_pages(root, count, with_errors=False)
    output(["git", "init", "--quiet"], root, env)
    output([binary, "facts-check", "--refresh"], root, env)
    output(["git", "add", "--all"], root, env)
    argv: list[str | Path] = [binary, "facts-check", "--format", "json"]
    return Timed(argv, root, lambda stdout: saw_tags(stdout, count * FACTS), env)


def saw_tags(stdout: str, tags: int) -> bool:
    return bool(json.loads(stdout)["examined"]["tags"] == tags)


def misjudged(stdout: str, planted: set[Place]) -> int:
    """Planted errors that were missed, and findings where nothing was planted."""
    found = {(each["path"], each["line"]) for each in json.loads(stdout)["findings"]}
    return len(found ^ planted)


def measure() -> Figures:
    binary = release_binary()
    with scratch() as folder:
        env = isolated_env(folder)
        small = repository(folder / "small", 20, binary, env)
        large = repository(folder / "large", 1_000, binary, env)
        seconds = median_seconds({"small": small, "large": large}, RUNS)

        planted = write_pages(large.cwd, 1_000, with_errors=True)
        require(len(planted) == 500, f"{len(planted)} errors were planted, not 500")
        check = subprocess.run(
            large.argv, cwd=large.cwd, env=env, capture_output=True, text=True, check=False
        )
        require(large.did_the_work(check.stdout), "the check did not see every tag")
        output([binary, "facts-check", "--fix"], large.cwd, env)
        misfixed = sum(
            (large.cwd / f"{number}.md").read_text() != document(number, with_errors=False)[0]
            for number in range(1_000)
        )
    return {
        "small_ms": round(seconds["small"] * 1000, 2),
        "large_ms": round(seconds["large"] * 1000, 2),
        "misjudged": misjudged(check.stdout, planted),
        "misfixed": misfixed,
    }


def self_test() -> None:
    text, wrong = document(0, with_errors=True)
    require(wrong == {4} and "1,246,250" in text.splitlines()[3], "the error is not on its line")
    report = json.dumps({"examined": {"tags": 9}, "findings": [{"path": "0.md", "line": 7}]})
    require(misjudged(report, {("0.md", 4)}) == 2, "a miss or a false alarm was not counted")
    require(not saw_tags(report, 10), "a run that skipped a tag was accepted")


if __name__ == "__main__":
    main(measure, self_test)
