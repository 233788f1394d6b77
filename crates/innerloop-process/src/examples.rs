//! Pieces of fixture text, so that each rule's example shows only what matters to it.

/// A workplan file, with any further frontmatter lines.
macro_rules! workplan {
    ($id:literal, $kind:literal, $status:literal $(, $line:literal)*) => {
        concat!(
            "//- workplans/", $id, "-parser.md\n---\nid: ", $id, "\ntitle: Parser\nkind: ", $kind,
            "\nstatus: ", $status, "\n", $($line, "\n",)* "---\n"
        )
    };
}

/// A task of the workplan before it, with any further lines in its block.
macro_rules! task {
    ($id:literal, $status:literal $(, $line:literal)*) => {
        concat!("\n## Task: Step\n\n```task\nid: ", $id, "\nstatus: ", $status, "\n", $($line, "\n",)* "```\n")
    };
}

pub(crate) use {task, workplan};
