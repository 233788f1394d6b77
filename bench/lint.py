"""Time `loop-lint` and `status`: on this repository, on many workplans, and on a long history."""

import json
import subprocess
from pathlib import Path

from harness import (
    ROOT,
    Figures,
    Timed,
    isolated_env,
    main,
    median_seconds,
    output,
    peak_mib,
    release_binary,
    require,
    scratch,
)

TASKS_EACH = 5
COMMITS = 10_000
PASSES_IN_HISTORY = 200
PROSE = "Say what is wrong, where it is and [what to do](../README.md), in one run.\n" * 8


def workplan(number: int, tier: str) -> str:
    name = f"WP-{number:05}"
    after = f"depends_on: [WP-{number - 1:05}]\n" if number > 1 else ""
    head = f"---\nid: {name}\ntitle: Pass {number}\nkind: product\nstatus: active\ntier: {tier}\n"
    tasks = (
        f"\n## Task: Step {task}\n\n```task\nid: {name}-T{task:02}\n"
        f"status: {'done' if task == 1 else 'todo'}\n```\n"
        for task in range(1, TASKS_EACH + 1)
    )
    return f"{head}{after}---\n\n{PROSE}{''.join(tasks)}"


def reports(stdout: str, examined: dict[str, int], rules: list[str]) -> bool:
    """Whether a run examined all that was made, and found exactly what was planted."""
    envelope = json.loads(stdout)
    counts = all(envelope["examined"].get(things) == count for things, count in examined.items())
    return counts and [finding["rule"] for finding in envelope["findings"]] == rules


def many_workplans(binary: Path, root: Path, count: int, env: dict[str, str]) -> Timed:
    (root / "workplans").mkdir(parents=True)
    (root / "README.md").touch()
    for number in range(1, count + 1):
        planted = "\n[gone](gone.md)\n" if number == count else ""
        (root / f"workplans/WP-{number:05}-pass.md").write_text(workplan(number, "S") + planted)
    output(["git", "init", "--quiet"], root, env)
    examined = {"workplans": count, "tasks": count * TASKS_EACH}
    argv = [str(binary), "loop-lint", "--format", "json"]
    return Timed(argv, root, lambda out: reports(out, examined, ["link-broken"]), env, exit_code=1)


def long_history(binary: Path, root: Path, env: dict[str, str]) -> Timed:
    """Each pass decides and then codes, except the last, whose code comes with no ADR."""
    stream = []
    each = COMMITS // PASSES_IN_HISTORY
    for index in range(COMMITS):
        number = index // each + 1
        name = f"WP-{number:05}"
        files = {f"src/m{index % 20}/f{index % 500}.rs": f"// {index}\n"}
        if index % each == 0:
            files = {"README.md": "", f"workplans/{name}-pass.md": workplan(number, "M")}
            if number < PASSES_IN_HISTORY:
                files[f"decisions/ADR-{number}.md"] = f"---\nworkplan: {name}\n---\nWhy.\n"
        message = f"{name}-T02: Change {index}\n\nBecause.\n"
        stream.append(f"commit refs/heads/main\ncommitter A <a@example.com> {index + 1} +0000\n")
        stream.append(f"data {len(message)}\n{message}")
        stream += [
            f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()
        ]
    root.mkdir()
    output(["git", "init", "--quiet", "--initial-branch=main"], root, env)
    git_import = ["git", "fast-import", "--quiet"]
    subprocess.run(git_import, cwd=root, env=env, input="".join(stream), text=True, check=True)
    output(["git", "reset", "--quiet", "--hard"], root, env)
    examined = {"commits": COMMITS}
    argv = [str(binary), "loop-lint", "--format", "json"]
    return Timed(argv, root, lambda out: reports(out, examined, ["code-before-adr"]), env, 1)


def this_repository(binary: Path, root: Path, env: dict[str, str]) -> dict[str, Timed]:
    """A clone, as CI or a contributor has it, whose base is `origin/HEAD`."""
    output(["git", "clone", "--quiet", ROOT, root], env=env)
    examined = f"Examined {len(list((root / 'workplans').glob('WP-*.md')))} workplans"
    names = ("loop-lint", "status")
    return {name: Timed([binary, name], root, lambda out: examined in out, env) for name in names}


def measure() -> Figures:
    binary = release_binary()
    with scratch() as folder:
        env = isolated_env(folder / "home")
        own = median_seconds(this_repository(binary, folder / "own", env), runs=601)
        sizes = {str(n): many_workplans(binary, folder / str(n), n, env) for n in (1_000, 10_000)}
        seconds = median_seconds(sizes, runs=7)
        memory = {name: peak_mib(timed) for name, timed in sizes.items()}
        history = median_seconds({"log": long_history(binary, folder / "history", env)}, runs=5)
    return {
        "own_lint_ms": own["loop-lint"] * 1000,
        "own_status_ms": own["status"] * 1000,
        "workplans_10k_seconds": seconds["10000"],
        "time_growth": seconds["10000"] / seconds["1000"],
        "memory_growth": memory["10000"] / memory["1000"],
        "workplans_10k_mib": memory["10000"],
        "commits_10k_seconds": history["log"],
    }


def self_test() -> None:
    run = json.dumps({"examined": {"workplans": 9}, "findings": [{"rule": "link-broken"}]})
    require(reports(run, {"workplans": 9}, ["link-broken"]), "a whole run was refused")
    require(not reports(run, {"workplans": 10}, ["link-broken"]), "a skipped file went unseen")
    require(not reports(run, {"workplans": 9}, ["id-mismatch"]), "a missed fault went unseen")


if __name__ == "__main__":
    main(measure, self_test)
