//! The `report` of `status`: the overview, and every sum that the page shows beside it.

use innerloop_cost::Usd;
use innerloop_cost::record::{Recorded, RecordedCost};
use innerloop_process::plans::Status;
use innerloop_process::status::{Overview, Row};
use serde::Serialize;

/// All that `status` says, in every format.
#[derive(Debug, Serialize)]
pub(super) struct Figures {
    #[serde(flatten)]
    pub(super) overview: Overview,
    /// None with no workplan, or with one that cannot be read.
    pub(super) totals: Option<Totals>,
    /// The meta share after each pass, oldest first.
    pub(super) trend: Vec<Point>,
    /// None where nothing is recorded.
    pub(super) cost: Option<Cost>,
}

#[derive(Debug, Serialize)]
pub(super) struct Totals {
    pub(super) workplans: Workplans,
    pub(super) tasks: Tasks,
}

#[derive(Debug, Serialize)]
pub(super) struct Workplans {
    pub(super) ready: usize,
    pub(super) active: usize,
    pub(super) done: usize,
    pub(super) cancel: usize,
}

/// A cancelled workplan closes its tasks, whatever they say.
#[derive(Debug, Serialize)]
pub(super) struct Tasks {
    pub(super) open: usize,
    pub(super) closed: usize,
}

#[derive(Debug, Serialize)]
pub(super) struct Point {
    pub(super) id: String,
    pub(super) share_pct: f64,
    pub(super) filling: bool,
    pub(super) over: bool,
}

/// The cost record. Its three parts sum to `usd`, and each list to the first part.
#[derive(Debug, Serialize)]
pub(super) struct Cost {
    pub(super) usd: Usd,
    pub(super) fully_priced: bool,
    pub(super) attributed_usd: Usd,
    pub(super) unattributed_usd: Usd,
    pub(super) open_usd: Usd,
    /// The dearest first.
    pub(super) workplans: Vec<Amount>,
    /// The dearest first. What went to a workplan as a whole stands under its id.
    pub(super) tasks: Vec<Amount>,
}

#[derive(Debug, Serialize)]
pub(super) struct Amount {
    pub(super) id: String,
    pub(super) usd: Usd,
    pub(super) fully_priced: bool,
}

impl Figures {
    pub(super) fn new(overview: Overview, recorded: &RecordedCost) -> Self {
        let is_whole = !overview.workplans.is_empty() && overview.unreadable.is_empty();
        let trend = overview.trend.iter().map(|point| Point {
            id: point.id.clone(),
            share_pct: point.share_pct,
            filling: point.is_filling,
            over: point.is_over,
        });
        let has_record = *recorded != RecordedCost::default();
        Self {
            totals: is_whole.then(|| Totals::of(&overview.workplans)),
            trend: trend.collect(),
            cost: has_record.then(|| Cost::of(recorded)),
            overview,
        }
    }
}

impl Totals {
    fn of(rows: &[Row]) -> Self {
        let count = |status| rows.iter().filter(|row| row.status == status).count();
        let live = rows.iter().filter(|row| row.status != Status::Cancel);
        let open = live.map(|row| row.tasks.todo).sum();
        let all: usize = rows.iter().map(|row| row.tasks.total()).sum();
        Self {
            workplans: Workplans {
                ready: count(Status::Ready),
                active: count(Status::Active),
                done: count(Status::Done),
                cancel: count(Status::Cancel),
            },
            tasks: Tasks {
                open,
                closed: all - open,
            },
        }
    }
}

impl Cost {
    fn of(recorded: &RecordedCost) -> Self {
        let attributed_usd: Usd = recorded.workplans.values().map(|cost| cost.usd).sum();
        Self {
            usd: attributed_usd + recorded.unattributed + recorded.open,
            fully_priced: !recorded.has_unpriced,
            attributed_usd,
            unattributed_usd: recorded.unattributed,
            open_usd: recorded.open,
            workplans: dearest_first(&recorded.workplans),
            tasks: dearest_first(&recorded.tasks),
        }
    }
}

fn dearest_first<'a>(costs: impl IntoIterator<Item = (&'a String, &'a Recorded)>) -> Vec<Amount> {
    let amount = |(id, cost): (&String, &Recorded)| Amount {
        id: id.clone(),
        usd: cost.usd,
        fully_priced: cost.complete,
    };
    let mut amounts: Vec<Amount> = costs.into_iter().map(amount).collect();
    amounts.sort_by_key(|amount| std::cmp::Reverse(amount.usd));
    amounts
}
