"""Count the crates from outside this workspace that a default build compiles."""

from harness import Figures, main, output, require


def outside_crates(tree: str) -> int:
    """A workspace crate's line has its folder, and a repeated crate's ends in `(*)`."""
    lines = [line for line in tree.splitlines() if line and "(/" not in line]
    return len({tuple(line.split()[:2]) for line in lines})


def measure() -> Figures:
    tree = ["cargo", "tree", "--locked", "--package=innerloop", "--edges=normal,build"]
    listing = output([*tree, "--prefix=none", "--target=x86_64-unknown-linux-gnu"])
    require("\nclap v" in listing, "the listing lacks a known dependency")
    return {"crates": outside_crates(listing)}


def self_test() -> None:
    tree = (
        "innerloop v0.1.0 (/src)\nsyn v2.0.0\nsyn v2.0.0 (*)\nsyn v1.0.0\nx v1.0.0 (proc-macro)\n"
    )
    require(outside_crates(tree) == 3, "a repeat or one of our own crates was counted")


if __name__ == "__main__":
    main(measure, self_test)
