//! Days, budgets and shapes.

use innerloop_core::self_test::{Assertion, refused, same};
use innerloop_core::{Config, Result, Source, dates};

use super::samples::{REPLY, Reply, compaction, history, project, read, reply, rows};
use crate::budget::{InFlight, State};
use crate::money::Usd;
use crate::prices::Prices;
use crate::shape::{Batching, Ramp, Shape};
use crate::spend::Spend;
use crate::summary::Grouping::{Day, Month};
use crate::summary::{Period, Summary};
use crate::time::Zone;

fn in_flight(text: &str, limits: &str) -> Result<InFlight> {
    let config = Config::parse(Source::new(
        "gates.toml",
        format!("[budget]\non_breach = \"Stop\"\n{limits}"),
    ))?;
    let commits = [
        ("a", "08:00:00", "WP-1-T1"),
        ("b", "09:00:00", "WP-1-T2"),
        ("c", "11:00:00", "WP-1"),
        ("d", "12:00:00", "WP-1-T10"),
        ("e", "13:00:00", "WP-1-T10"),
    ];
    let mut history = history(&commits);
    history.commits[3].email = "teammate@example.com".to_owned();
    history.head = Some("d".to_owned());
    InFlight::measure(
        &Spend::of_all(&mut read(text)),
        &mut project(),
        &history,
        &Prices::new(None)?,
        &config.budget,
    )
}

pub(super) const ALL: &[Assertion] = &[
    Assertion {
        name: "days-follow-the-zone-and-rates-do-not",
        detects: "a period that leaves out its ends, or a time zone moving a response to another rate",
        check: || {
            let times = [
                ("08-19", "21:59:59"),
                ("08-19", "22:00:00"),
                ("08-20", "23:00:00"),
                ("08-21", "21:59:59"),
                ("08-21", "22:00:00"),
            ];
            let line = |(day, time)| {
                Reply {
                    id: &format!("{day}{time}"),
                    day: &format!("2026-{day}"),
                    time,
                    model: "gpt-5.6",
                    ..REPLY
                }
                .line()
            };
            let spend = Spend::of_all(&mut read(&times.map(line).concat()));
            let (since, until) = (
                dates::parse_date("2026-08-20").ok(),
                dates::parse_date("2026-08-21").ok(),
            );
            let (period, prices) = (
                Period {
                    since,
                    until,
                    zone: Zone::parse("+02:00")?,
                },
                Prices::new(None)?,
            );
            same(
                rows(&Summary::of(&spend, &prices, Day, &period, None)),
                "2026-08-20=0.5 2026-08-21=0.9",
            )?;
            same(
                rows(&Summary::of(&spend, &prices, Month, &Period::ALWAYS, None)),
                "2026-08=2.3",
            )
        },
    },
    Assertion {
        name: "unpriced-spend-is-listed",
        detects: "a total that lacks a model being called complete",
        check: || {
            let unknown = |day| {
                Reply {
                    id: day,
                    day,
                    model: "new",
                    ..REPLY
                }
                .line()
            };
            let spend = Spend::of_all(&mut read(
                &(unknown("2026-08-03") + &unknown("2026-08-02") + &reply("s", "10:00:00")),
            ));
            let summary = Summary::of(&spend, &Prices::new(None)?, Month, &Period::ALWAYS, None);
            let listed = summary
                .unpriced
                .iter()
                .map(|it| format!("{} {} {} {}", it.model, it.responses, it.from, it.until));
            same(listed.collect::<Vec<_>>(), ["new 2 2026-08-02 2026-08-03"])?;
            same(
                (summary.complete, summary.total.input, &*rows(&summary)),
                (false, 300_000, "2026-08=0.5?"),
            )
        },
    },
    Assertion {
        name: "cents-never-hide-spend",
        detects: "an amount shown as nothing, or rounded the wrong way",
        check: || {
            same(
                [0, 4_999_999, 5_000_000, 12_344_999_999].map(|it| Usd(it).to_string()),
                ["$0.00", "<$0.01", "$0.01", "$12.34"],
            )
        },
    },
    Assertion {
        name: "the-budget-counts-this-task-here",
        detects: "the budget being reset by a teammate's, unmerged or taskless commit, or charged with another worktree",
        check: || {
            let elsewhere = Reply {
                folder: "/project/trees/a/src",
                ..REPLY
            }
            .line();
            let text = ["09:00:00.999", "09:00:01", "14:00:00"]
                .map(|time| reply("s", time))
                .concat()
                + &elsewhere;
            let within = in_flight(&text, "task_soft_usd = 1")?;
            same(
                (within.usd, within.state, within.on_breach),
                (Usd::from_dollars(1.0), State::Within, None),
            )?;
            let over = in_flight(&text, "task_soft_usd = 0.5\ntask_hard_usd = 0.9")?;
            same(
                over.finding().map(|it| (it.rule, it.help)),
                Some(("cost-over-hard-budget", "Stop".to_owned())),
            )
        },
    },
    Assertion {
        name: "no-budget-verdict-without-a-price",
        detects: "unpriced spend, or a missing limit, passing as within budget",
        check: || {
            refused(
                in_flight(
                    &Reply {
                        model: "new",
                        ..REPLY
                    }
                    .line(),
                    "task_hard_usd = 9",
                ),
                "`new` has no rate",
            )?;
            refused(
                in_flight("", "task_hard_usd = nan"),
                "gates.toml:3:17: a budget must be",
            )?;
            refused(
                in_flight("", "task_soft_usd = 2\ntask_hard_usd = 1"),
                "could never warn",
            )?;
            refused(in_flight(&REPLY.line(), ""), "no budget")
        },
    },
    Assertion {
        name: "shape-cuts-at-compactions",
        detects: "turns in the wrong segment, calls on separate lines not seen as one batch, or a ramp of the wrong turns",
        check: || {
            let call = |id, time| {
                Reply {
                    id,
                    time,
                    content: r#"{"type":"tool_use","input":{}}"#,
                    ..REPLY
                }
                .line()
            };
            let small = Reply {
                id: "z",
                time: "12:00:00",
                usage: r#""cache_read_input_tokens":20000"#,
                ..REPLY
            }
            .line();
            let text = call("a", "09:00:00").repeat(2)
                + &call("b", "09:30:00")
                + &["10:01:00", "10:02:00", "10:03:00", "11:00:00"]
                    .map(|time| reply("s1", time))
                    .concat()
                + &compaction("s1", "11:00:00", 150_000)
                + &small
                + &Reply {
                    more: r#""isSidechain":true,"agentId":"x","#,
                    time: "12:00:00",
                    ..REPLY
                }
                .line();
            let shape = Shape::of(
                &Spend::of_all(&mut read(&text)),
                &Prices::new(None)?,
                &Period::ALWAYS,
            );
            let segments = shape.segments.iter().map(|it| {
                format!(
                    "{} {} {} {} {}",
                    it.key, it.turns, it.mean_context, it.usd, it.usd_per_turn
                )
            });
            same(
                segments.collect::<Vec<_>>(),
                [
                    "s1#1 6 100000 $3.00 $0.50",
                    "s1#2 1 20000 $0.01 $0.01",
                    "s1/x#1 1 100000 $0.50 $0.50",
                ],
            )?;
            same(
                shape
                    .compactions
                    .iter()
                    .map(|it| (&*it.segment, it.tokens_cut))
                    .collect::<Vec<_>>(),
                [("s1#2", Some(130_000))],
            )?;
            same(
                shape.batching,
                Batching {
                    tool_calls: 3,
                    batched: 2,
                    batched_pct: Some(66.67),
                },
            )?;
            let ramp = |turns, usd, each| Ramp {
                samples: 1,
                turns,
                usd: Usd::from_dollars(usd),
                usd_per_turn: Some(Usd::from_dollars(each)),
            };
            same(
                [shape.ramp_of_fresh_session, shape.ramp_after_compaction],
                [ramp(5, 2.5, 0.5), ramp(1, 0.01, 0.01)],
            )
        },
    },
];
