//! The allow-list may only shrink: allowed rows and sanctions against those at the base.

use std::collections::BTreeMap;

use innerloop_core::config::code::Census;
use innerloop_core::{Config, Error, Finding, Place, Result, Tree, paths, words};

use super::ledger::Ledger;
use super::reconcile::Reconciled;
use super::rules::ALLOWLIST_GREW;
use super::sites::Site;

/// An error means that the base cannot be read, and so that nothing was compared.
pub fn findings(census: &Census, reconciled: &Reconciled, base: &dyn Tree) -> Result<Vec<Finding>> {
    let base_config = Config::load(base)?;
    let mut findings = Vec::new();
    for callee in census.policed() {
        // Under any id, so that renaming a census does not open it.
        let policing = base_config
            .censuses
            .iter()
            .filter(|earlier| earlier.policed().any(|name| name.value == callee.value));
        let Some(earlier) = policing.min_by_key(|earlier| earlier.id.value != census.id.value)
        else {
            continue;
        };
        let path = paths::normalized(&earlier.ledger);
        let ledger = Ledger::parse(
            base.source(&path)?
                .ok_or_else(|| Error::new(format!("{path} is not there")))?,
        )?;
        findings.extend(new_rows(census, reconciled, callee, earlier, &ledger));
        for sanction in &census.sanctioned {
            let path = paths::normalized(&sanction.path);
            if sanction
                .callees
                .iter()
                .any(|name| name.value == callee.value)
                && !earlier.sanctions(&path, callee)
            {
                let message = format!(
                    "this file is sanctioned to call `{callee}`, and at the base it was not"
                );
                findings.push(ALLOWLIST_GREW.at(Place::file(path), callee.as_str(), message));
            }
        }
    }
    Ok(findings)
}

fn new_rows(
    census: &Census,
    reconciled: &Reconciled,
    callee: &str,
    earlier: &Census,
    ledger: &Ledger,
) -> Vec<Finding> {
    let mut allowed: BTreeMap<&str, Vec<(&Site, &super::ledger::Key)>> = BTreeMap::new();
    for &(site, row) in reconciled
        .pairs
        .iter()
        .filter(|(site, _)| site.callee == callee && !earlier.sanctions(&site.path, callee))
    {
        if let Some(row) = row.filter(|row| census.dispositions.allows(&row.disposition)) {
            allowed
                .entry(&row.key.path)
                .or_default()
                .push((site, &row.key));
        }
    }
    let grown = allowed.into_iter().filter_map(|(path, now)| {
        let in_file = ledger
            .rows
            .iter()
            .filter(|row| row.key.path == path && row.callee.text == callee);
        let before: Vec<_> = in_file
            .filter(|row| earlier.dispositions.allows(&row.disposition))
            .map(|row| &row.key)
            .collect();
        let (newest, _) = now
            .iter()
            .find(|(_, key)| !before.contains(key))
            .or(now.last())?;
        let message = format!(
            "this file has {} of `{callee}`, and at the base it had {}",
            words::counted(now.len(), "allowed calls"),
            before.len()
        );
        (now.len() > before.len()).then(|| ALLOWLIST_GREW.at(newest.place.clone(), callee, message))
    });
    grown.collect()
}
