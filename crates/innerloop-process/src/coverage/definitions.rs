//! The rules that a spec defines, and the class that each definition gives itself.

use innerloop_core::Place;
use innerloop_core::markdown::{Block, BlockKind, Document};

use super::{Class, Ids, Traced};

/// Each id that starts a heading, list item or table row. Its class is the one stated, else decorative.
pub(super) fn definitions(document: &Document, ids: &Ids) -> Vec<Traced> {
    let mut rules = Vec::new();
    for (index, block) in document.blocks.iter().enumerate() {
        let Some(id) = ids
            .leading(block.text.trim_start())
            .filter(|_| block.kind != BlockKind::Paragraph)
        else {
            continue;
        };
        // The paragraphs right below a heading are part of its definition.
        let below = document.blocks[index + 1..].iter().take_while(|next| {
            block.kind == BlockKind::Heading && next.kind == BlockKind::Paragraph
        });
        let stated = [block]
            .into_iter()
            .chain(below)
            .find_map(|part| stated_class(&part.text));
        rules.push(Traced {
            id: id.to_owned(),
            class: stated.unwrap_or(Class::Decorative),
            place: place(document, block, id),
            claims: Vec::new(),
        });
    }
    rules
}

/// `(guidance)`, or `(checkable: by the reviewer)`. Not `(not checkable)`, nor `(guidance is below)`.
fn stated_class(text: &str) -> Option<Class> {
    text.split('(').skip(1).find_map(|inside| {
        let word = inside.split([')', ':', ',', ';', '—']).next()?.trim();
        [Class::Checkable, Class::Guidance]
            .into_iter()
            .find(|class| word.eq_ignore_ascii_case(class.name()))
    })
}

fn place(document: &Document, block: &Block, id: &str) -> Place {
    let found = document.source.slice(block.span.clone()).find(id);
    let start = block.span.start + found.unwrap_or(0);
    document.source.place(start..start + id.len())
}
