"""Renders the status page in Chromium, and checks what it shows against the JSON.

Three made-up repositories (empty, typical, 500 workplans) are each seen at two widths, light and
dark. The binary is `$INNERLOOP_BENCH_BINARY`, else `$INNERLOOP`, else a fresh release build.
Any fault is exit 1, and a run that checked nothing is exit 2.

    --screenshots DIR   also save every view there
    --picture FILE      also save the README's picture
"""

import argparse
import itertools
import json
import os
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import page_examples
from browser import Browser, chromium
from harness import Figures, isolated_env, main, output, refuses, release_binary, require, scratch

WIDTHS = {"desktop": 1200, "phone": 360}
SCHEMES = ["light", "dark"]
FAULTS = ["figures_differing", "figures_without_source", "external_requests", "layout_faults"]
# How far a bar or a point may be from its value, as a share of its chart.
DRAWING_TOLERANCE = 0.005

READ_THE_PAGE = """(() => {
  document.querySelectorAll('details').forEach(fold => fold.open = true);
  const figures = [...document.querySelectorAll('[data-json]')].map(element => {
    const source = element.dataset.json, chart = element.closest('svg[data-scale]');
    if (!chart) return {source, text: element.textContent, hidden: !element.checkVisibility()};
    const box = element.getBoundingClientRect(), frame = chart.getBoundingClientRect();
    const share = element.tagName == 'rect' ? box.width / frame.width
      : (frame.bottom - (box.top + box.bottom) / 2) / frame.height;
    return {source, share, scale: Number(chart.dataset.scale)};
  });
  // A digit may also stand in the repository's own words, today's date and a chart's scale.
  const unsourced = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const {data, parentElement} = texts.currentNode;
    if (/\\d/.test(data) && !parentElement.closest('[data-json], bdi, header time, .axis'))
      unsourced.push(data);
  }
  const spills = box => box.scrollWidth > box.clientWidth;
  return {
    figures, unsourced,
    spilling: [document.documentElement, ...document.querySelectorAll('.card')]
      .filter(spills).map(box => box.id || box.tagName),
    background: getComputedStyle(document.body).backgroundColor,
    commands: document.querySelectorAll('.unfilled code').length,
  };
})()"""


@dataclass
class Tally:
    checked: Counter[str] = field(default_factory=Counter)
    faults: dict[str, list[str]] = field(default_factory=lambda: {kind: [] for kind in FAULTS})


def lookup(reports: Mapping[str, Any], source: str) -> object:
    """The value at a figure's path: `a+b` is a sum, and a list stands for its length."""
    *steps, last = source.split("/")
    parent: Any = reports
    try:
        for step in steps:
            parent = parent[int(step) if isinstance(parent, list) else step]
        values = [parent[int(key) if isinstance(parent, list) else key] for key in last.split("+")]
    except (KeyError, IndexError, TypeError):
        return None
    if len(values) > 1:
        return sum(values)
    return len(values[0]) if isinstance(values[0], list) else values[0]


def spelled(source: str, value: object) -> str | None:
    """How the page must write `value`."""
    if not isinstance(value, int | Decimal):
        return value if isinstance(value, str) else None
    if source.endswith("usd"):
        cents = Decimal(value).quantize(Decimal("0.01"), ROUND_HALF_UP)
        return "<$0.01" if value and not cents else f"${cents:,}"
    return f"{Decimal(value).normalize():f}%" if source.endswith("_pct") else f"{value:,}"


def agrees(figure: Mapping[str, Any], value: object) -> bool:
    if "text" in figure:
        return not figure["hidden"] and figure["text"] == spelled(figure["source"], value)
    if not isinstance(value, int | Decimal) or figure["share"] is None:
        return False
    return bool(abs(figure["share"] - float(value) / figure["scale"]) <= DRAWING_TOLERANCE)


def inspect(browser: Browser, reports: Mapping[str, Any], tally: Tally) -> dict[str, Any]:
    """Checks the page that is open, with every fold opened, and gives what was read from it."""
    seen: dict[str, Any] = browser.evaluate(READ_THE_PAGE)
    for figure in seen["figures"]:
        value = lookup(reports, figure["source"])
        tally.checked["written" if "text" in figure else "drawn"] += 1
        if not agrees(figure, value):
            tally.faults["figures_differing"].append(f"{figure}, but the JSON has {value!r}")
    tally.faults["figures_without_source"] += seen["unsourced"]
    tally.faults["layout_faults"] += [f"{box} is wider than its room" for box in seen["spilling"]]
    return seen


def require_complete(seen: Mapping[str, Any], reports: Mapping[str, Any]) -> None:
    """A page that left things out would agree with any JSON."""
    if not reports:
        require(seen["commands"] == 5, "a section of the empty page names no command")
        return
    sources = {figure["source"] for figure in seen["figures"]}
    for listed, key in [
        ("status/workplans", "title"),
        ("status/trend", "share_pct"),
        ("status/cost/workplans", "usd"),
        ("status/cost/tasks", "usd"),
        ("gate-review/gates", "catches"),
    ]:
        length = lookup(reports, listed)
        require(isinstance(length, int) and length > 0, f"the example has no {listed}")
        assert isinstance(length, int)
        missing = {f"{listed}/{index}/{key}" for index in range(length)} - sources
        require(not missing, f"the page lacks {sorted(missing)[:5]}")
    require("status/cost/unattributed_usd" in sources, "the page lacks the unattributed cost")


def render(binary: Path, root: Path) -> tuple[Path, dict[str, Any]]:
    """The page of a repository, and the reports behind it. An empty one has none."""
    env = isolated_env(root.parent / "home")

    def run(command: str, form: str) -> str:
        now = page_examples.NOW.isoformat()
        return output([binary, "--now", now, command, "--format", form], root, env)

    commands = ["status", "gate-review"] if (root / "workplans").exists() else []
    reports = {it: json.loads(run(it, "json"), parse_float=Decimal)["report"] for it in commands}
    page = root.with_suffix(".html")
    page.write_text(run("status", "html"), "utf-8")
    return page, reports


def measure(options: argparse.Namespace, tally: Tally) -> Figures:
    given = os.environ.get("INNERLOOP_BENCH_BINARY") or os.environ.get("INNERLOOP")
    binary = Path(given).resolve() if given else release_binary()
    kib = {}
    with scratch() as folder, chromium() as browser:
        roots = {
            "empty": page_examples.empty(folder),
            "typical": page_examples.typical(folder, binary),
            "large": page_examples.large(folder, binary),
        }
        for name, root in roots.items():
            page, reports = render(binary, root)
            kib[name] = round(page.stat().st_size / 1024)
            backgrounds = set()
            for (device, width), scheme in itertools.product(WIDTHS.items(), SCHEMES):
                tally.faults["external_requests"] += browser.open(page, width, scheme)
                view = f"{name}-{device}-{scheme}"
                if options.screenshots:
                    options.screenshots.mkdir(parents=True, exist_ok=True)
                    (options.screenshots / f"{view}.png").write_bytes(browser.screenshot())
                if options.picture and view == "typical-desktop-light":
                    options.picture.write_bytes(browser.screenshot())
                seen = inspect(browser, reports, tally)
                require_complete(seen, reports)
                backgrounds.add(seen["background"])
                tally.checked["views"] += 1
            if len(backgrounds) != len(SCHEMES):
                tally.faults["layout_faults"].append(f"{name} looks the same light and dark")
    require(tally.checked["written"] > 0 and tally.checked["drawn"] > 0, "no figure was checked")
    faults = {kind: len(found) for kind, found in tally.faults.items()}
    return {"checked": tally.checked, **faults, "page_kib": kib}


def self_test() -> None:
    """A page with known faults must show exactly those."""
    reports = {"s": {"a": 2, "b": 1500, "usd": Decimal("1.005"), "list": [0], "x_pct": Decimal(20)}}
    right = {"a+b": "1,502", "usd": "$1.01", "list": "1", "x_pct": "20%"}
    wrong = {"a": "3", "usd": "$1.00", "absent": "0"}
    spans = [f'<p data-json="s/{key}">{text}</p>' for key, text in [*right.items(), *wrong.items()]]
    bars = [f'<rect data-json="s/a" width="{width}%" height="9"/>' for width in (50, 52)]
    with scratch() as folder, chromium() as browser:
        page = folder / "faulty.html"
        page.write_text(
            f'<!doctype html>{"".join(spans)}<p hidden data-json="s/a">2</p>'
            f'<svg data-scale="4">{"".join(bars)}</svg>'
            '<p style="width:200vw">7 more</p><img src="beside-it.png">'
        )
        tally = Tally()
        tally.faults["external_requests"] += browser.open(page, WIDTHS["phone"], "light")
        seen = inspect(browser, reports, tally)
    found = [len(tally.faults[kind]) for kind in FAULTS]
    require(found == [5, 1, 1, 1], f"the planted faults were miscounted: {tally.faults}")
    require(refuses(lambda: require_complete(seen, {})), "a page with no command passed as empty")
    lacking: dict[str, Any] = {"status": {"workplans": [{}]}}
    require(refuses(lambda: require_complete(seen, lacking)), "a missing workplan went unnoticed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--screenshots", type=Path, metavar="DIR")
    parser.add_argument("--picture", type=Path, metavar="FILE")
    parser.add_argument("--self-test", action="store_true")
    arguments, total = parser.parse_args(), Tally()
    main(lambda: measure(arguments, total), self_test)
    for kind, faults in total.faults.items():
        for fault in faults[:10]:
            print(f"{kind}: {fault}", file=sys.stderr)
    sys.exit(1 if any(total.faults.values()) else 0)
