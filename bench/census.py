"""`census --list` beside ast-grep, and beside Python's own `ast`, on a real package.

Django is installed as data and never run. `RARE` is the timed callee, which under a tenth of the
source mentions. `ALIASED` are mostly called through renaming imports.
"""

import ast
import json
import shutil
from collections import Counter
from pathlib import Path

from harness import (
    Argv,
    Figures,
    Timed,
    isolated_env,
    main,
    median_seconds,
    output,
    pip_peer,
    refuses,
    release_binary,
    require,
    scratch,
)

PACKAGE = "django==5.2.20"
AST_GREP = "ast-grep-cli==0.51.3"
RARE = "mark_safe"
ALIASED = ["gettext_lazy", "gettext", "ngettext", "urlsplit", "quote"]
RUNS = 9

Sites = Counter[tuple[str, str, int]]
"""How many calls there are of a callee, in a file, on a line."""

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def calls_in(scope: ast.AST, inherited: dict[str, str]) -> list[tuple[str, int]]:
    """The last part of each called name, with `from … import … as …` followed by function."""
    nodes, inner = [], []
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        if isinstance(node, SCOPES):
            inner.append(node)
        else:
            nodes.append(node)
            pending.extend(ast.iter_child_nodes(node))
    imports = [name for node in nodes if isinstance(node, ast.ImportFrom) for name in node.names]
    aliases = inherited | {name.asname or name.name: name.name for name in imports}
    calls = [call for function in inner for call in calls_in(function, aliases)]
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            calls.append((aliases.get(node.func.id, node.func.id), node.lineno))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            calls.append((node.func.attr, node.lineno))
    return calls


def true_sites(sources: dict[str, bytes], callees: list[str]) -> Sites:
    return Counter(
        (callee, path, line)
        for path, source in sources.items()
        if any(callee.encode() in source for callee in callees)
        for callee, line in calls_in(ast.parse(source), {})
        if callee in callees
    )


def census_sites(stdout: str) -> Sites:
    sites = json.loads(stdout)["report"]["sites"]
    return Counter((site["callee"], site["path"], site["line"]) for site in sites)


def ast_grep_sites(stdout: str, callee: str) -> Sites:
    matches = json.loads(stdout)
    return Counter((callee, hit["file"], hit["range"]["start"]["line"] + 1) for hit in matches)


def share_mentioning(sources: dict[str, bytes], callee: str) -> float:
    """By bytes. The comparison is void unless that is under a tenth."""
    mentioning = sum(len(source) for source in sources.values() if callee.encode() in source)
    share = mentioning / sum(map(len, sources.values()))
    require(0 < share < 0.1, f"{share:.1%} of the source mentions {callee}")
    return share


def measure() -> Figures:
    binary = release_binary()
    ast_grep = pip_peer(AST_GREP) / "bin" / "ast-grep"

    def census(callees: list[str]) -> Argv:
        return [
            binary,
            "--format=json",
            "census",
            "--list",
            "--callee",
            ",".join(callees),
            "django",
        ]

    def search(callee: str) -> Argv:
        pattern = f"{callee}($$$)"
        return [ast_grep, "run", "--json=compact", "--lang=python", "-p", pattern, "django"]

    with scratch() as folder:
        # A copy, so that no repository's ignore rules or config apply to either tool.
        root = folder / "source"
        shutil.copytree(pip_peer(PACKAGE, "--no-deps") / "django", root / "django")
        env = isolated_env(folder / "home")
        files: list[Path] = sorted(root.rglob("*.py"))
        sources = {file.relative_to(root).as_posix(): file.read_bytes() for file in files}
        lines = sum(source.count(b"\n") for source in sources.values())
        require(lines > 100_000, f"the package has only {lines} lines")

        truth = true_sites(sources, ALIASED)
        listed = census_sites(output(census(ALIASED), root, env))
        searched = sum(
            (ast_grep_sites(output(search(callee), root, env), callee) for callee in ALIASED),
            Counter(),
        )
        rare = true_sites(sources, [RARE])
        require(bool(truth and rare), "there is no call to find")
        timed = {
            "census": Timed(census([RARE]), root, lambda out: census_sites(out) == rare, env),
            "ast-grep": Timed(
                search(RARE), root, lambda out: ast_grep_sites(out, RARE) == rare, env
            ),
        }
        seconds = median_seconds(timed, RUNS)
    return {
        "package": PACKAGE,
        "lines": lines,
        "true_sites": truth.total(),
        "census_missed_or_extra": (truth - listed).total() + (listed - truth).total(),
        "ast_grep_found": (truth & searched).total(),
        "timed_sites": rare.total(),
        "mentioning_percent": round(100 * share_mentioning(sources, RARE), 1),
        "census_ms": round(1000 * seconds["census"], 1),
        "ast_grep_ms": round(1000 * seconds["ast-grep"], 1),
        "speedup": round(seconds["ast-grep"] / seconds["census"], 2),
    }


def self_test() -> None:
    source = b"from m import f as g\ng(); m.f()  # f()\ndef h():\n    from m import x as g\n    g()"
    found = true_sites({"a.py": source}, ["f"])
    require(found == Counter({("f", "a.py", 2): 2}), f"the reference count is wrong: {found}")
    common = {"a.py": b"f", "b.py": b"123456789"}
    require(refuses(lambda: share_mentioning(common, "f")), "a common callee passed for a rare one")


if __name__ == "__main__":
    main(measure, self_test)
