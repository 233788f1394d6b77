//! Finding the frontmatter, also after blank lines, and reading it with its place in the file.

use gray_matter::{Matter, Pod, engine::Engine};

use crate::yaml::{self, Dialect, Node};
use crate::{Result, Source};

/// `gray_matter` hands an engine a trimmed copy, in which offsets are lost. So this one only
/// measures the matter, and the YAML is then read in place.
struct LineCount;

impl Engine for LineCount {
    fn parse(matter: &str) -> gray_matter::Result<Pod> {
        Ok(Pod::Integer(
            matter.lines().count().try_into().unwrap_or(i64::MAX),
        ))
    }
}

/// The frontmatter, and the offset at which the body starts.
pub(super) fn read(source: &Source, dialect: Dialect) -> (Option<Result<Node>>, usize) {
    let is_blank = |(_, line): &(usize, &str)| line.trim().is_empty();
    let is_delimiter = |(_, line): &(usize, &str)| line.trim_end() == "---";
    let after = |start: usize| {
        source.text[start..]
            .find('\n')
            .map_or(source.text.len(), |end| start + end + 1)
    };

    let mut lines = source.lines().skip_while(is_blank);
    let Some((opening, _)) = lines.next().filter(is_delimiter) else {
        return (None, 0);
    };
    let split = Matter::<LineCount>::new().parse::<usize>(&source.text[opening..]);
    let length = split.ok().and_then(|split| split.data).unwrap_or(0);
    match lines
        .skip_while(is_blank)
        .skip(length)
        .find(|line| !is_blank(line))
        .filter(is_delimiter)
    {
        Some((closing, _)) => (
            Some(yaml::parse(source, after(opening)..closing, dialect)),
            after(closing),
        ),
        None => {
            let unclosed = source.error(opening..opening + 3, "the frontmatter is unclosed");
            (
                Some(Err(unclosed.help("end it with a line of `---`"))),
                after(opening),
            )
        }
    }
}
