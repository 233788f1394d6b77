//! What new measurements mean for `facts.toml`: its next text, or the entries that are stale.

use innerloop_core::{Finding, Result, Source, Tree};

use super::rules::STALE;
use super::{FILE, Facts, Measurement, Number, Store};

/// The bytes of `facts.toml` with these measurements in it, and without facts no longer declared.
pub fn refreshed(tree: &dyn Tree, facts: &Facts, measured: &[Measurement]) -> Result<Vec<u8>> {
    let (mut store, old) = starting_point(tree, facts, measured.len())?;
    store.entries.retain(|key, _| facts.get(key).is_some());
    for Measurement { fact, entry } in measured {
        (store.entries).insert(fact.key.to_ascii_lowercase(), entry.clone());
    }
    Ok(old.spliced(vec![(0..old.text.len(), store.render())]))
}

/// Refuses, before any slow instrument has run, a refresh of `count` facts that could not be stored.
pub fn require_refreshable(tree: &dyn Tree, facts: &Facts, count: usize) -> Result<()> {
    starting_point(tree, facts, count).map(drop)
}

/// `fact-stale` for each stored value that would now be quoted differently, beyond its tolerance.
pub fn stale(tree: &dyn Tree, measured: &[Measurement]) -> Result<Vec<Finding>> {
    // Damage, and a fact with no entry, are findings of the ordinary check.
    let (store, source) = Store::load(tree)?.unwrap_or_default();
    let judge = |Measurement { fact, entry: live }: &Measurement| {
        let stored = store.get(fact.key)?;
        let is_close = (Number::parse(&live.value).zip(Number::parse(&stored.value)))
            .is_some_and(|(live, stored)| fact.is_close(&live, &stored));
        let message = format!(
            "`{}` now measures {}, but {FILE} has {}",
            fact.key, live.text, stored.text
        );
        (live.text != stored.text && !is_close)
            .then(|| STALE.at(source.place(stored.span()), fact.key, message))
    };
    Ok(measured.iter().filter_map(judge).collect())
}

/// A damaged file is given up only when every fact is measured, so that no value is lost.
fn starting_point(tree: &dyn Tree, facts: &Facts, count: usize) -> Result<(Store, Source)> {
    match Store::load(tree)? {
        Err(_) if count == facts.all().len() => Ok(Default::default()),
        loaded => loaded.map_err(|damage| {
            damage.help("run `innerloop facts-check --refresh` with no key, to write it anew")
        }),
    }
}
