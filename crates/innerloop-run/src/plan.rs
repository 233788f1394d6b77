//! Which steps a request needs, in what order, and how their output is shown.

use std::borrow::Cow;
use std::collections::HashMap;
use std::time::Duration;

use innerloop_core::config::gates::{Gate, Job};
use innerloop_core::toml::Located;
use innerloop_core::{Config, Error, Result, words};
use serde::Serialize;

use crate::script;

/// The script of a job that only has `needs`.
const GROUP: &str = ":";

/// What the user asked to run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// Gates and jobs. None at all means every gate.
    pub ids: &'a [String],
    /// Arguments for those steps, and not for what they need.
    pub args: &'a [String],
    /// Leave out what they need.
    pub no_deps: bool,
}

/// Steps in dependency order, each once.
#[derive(Debug)]
pub struct Plan {
    /// Every step comes after what it needs.
    pub steps: Vec<Planned>,
}

/// A step within a plan.
#[derive(Clone, Debug)]
pub struct Planned {
    /// Its definition.
    pub step: Step,
    /// Its arguments.
    pub args: Vec<String>,
    /// The positions in the plan of what must pass first.
    pub(crate) needs: Vec<usize>,
    /// False if `--no-deps` left one out, so that nothing is known of it.
    pub(crate) has_all_needs: bool,
    pub(crate) showing: Showing,
}

/// What running a gate or a job depends on. All of it goes into the cache key.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Step {
    /// Its name.
    pub id: String,
    /// Whether it is a gate and not a job.
    pub is_gate: bool,
    pub(crate) script: String,
    pub(crate) inputs: Option<Vec<String>>,
    pub(crate) outputs: Vec<String>,
    pub(crate) expect: Option<String>,
    pub(crate) self_test: Option<String>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) lock: Option<String>,
    pub(crate) dir: Option<String>,
    pub(crate) env: Vec<(String, String)>,
}

/// When a step's output is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Showing {
    OnFailure,
    Live,
    /// It runs last and alone, and nothing needs to read its output.
    Terminal,
}

impl Plan {
    /// Refuses an unknown id, a retired gate, a step with no command, and a plan with no step.
    pub fn new(config: &Config, request: Request<'_>) -> Result<Self> {
        let registry = Registry::new(config);
        let wanted = registry.select(request)?;
        let mut steps: Vec<Planned> = Vec::new();
        // For each step, the planned steps that stand for it: itself, or else its nearest needs.
        let mut stand_ins: HashMap<&str, Vec<usize>> = HashMap::new();
        for entry in registry.in_dependency_order(&wanted)? {
            let id = entry.id().as_str();
            let needs = entry
                .needs()
                .iter()
                .filter_map(|need| stand_ins.get(need.as_str()));
            let mut needs: Vec<usize> = needs.flatten().copied().collect();
            needs.sort_unstable();
            needs.dedup();
            let is_wanted = wanted.contains(&id);
            if request.no_deps && !is_wanted {
                stand_ins.insert(id, needs);
                continue;
            }
            let (step, is_named) = (entry.step(config)?, is_wanted && !request.ids.is_empty());
            if is_named && step.script == GROUP && !request.args.is_empty() {
                return Err(Error::new(format!(
                    "`{id}` is a group, which has no command to give arguments to"
                ))
                .help("name the steps that should get them"));
            }
            let is_planned = |need: &Located<String>| wanted.contains(&need.as_str());
            stand_ins.insert(id, vec![steps.len()]);
            steps.push(Planned {
                showing: showing(&step, is_named, wanted.len()),
                args: if is_named {
                    request.args.to_vec()
                } else {
                    Vec::new()
                },
                has_all_needs: !request.no_deps || entry.needs().iter().all(is_planned),
                needs,
                step,
            });
        }
        if let [only] = &mut steps[..] {
            only.showing = showing(&only.step, true, 1);
        }
        Ok(Self { steps })
    }

    /// Whether the last step is a job that runs alone, and can have the terminal.
    pub fn ends_with_lone_job(&self) -> bool {
        self.steps
            .last()
            .is_some_and(|last| last.showing == Showing::Terminal)
    }
}

impl Planned {
    /// The command as a user would type it.
    pub fn command(&self) -> String {
        let script = self.script();
        if self.args.is_empty() {
            return script.into_owned();
        }
        let args: Vec<_> = self
            .args
            .iter()
            .map(|arg| words::shell_quoted(arg))
            .collect();
        format!("set -- {}; {script}", args.join(" "))
    }

    pub(crate) fn script(&self) -> Cow<'_, str> {
        script::with_arguments(&self.step.script, &self.args)
    }
}

/// The command of a step with this `run` and `target`.
pub fn command_of(
    run: Option<&Located<String>>,
    target: Option<&Located<String>>,
) -> Option<String> {
    let given = |text: Option<&Located<String>>| {
        text.map(|text| text.value.clone())
            .filter(|text| !text.trim().is_empty())
    };
    given(run).or_else(|| Some(format!("make {}", words::shell_quoted(&given(target)?))))
}

fn showing(step: &Step, is_named: bool, wanted: usize) -> Showing {
    match (is_named, wanted, step.is_gate) {
        (true, 1, false) if step.expect.is_none() => Showing::Terminal,
        (true, 1, _) | (true, _, false) => Showing::Live,
        _ => Showing::OnFailure,
    }
}

struct Registry<'a> {
    config: &'a Config,
    entries: HashMap<&'a str, Entry<'a>>,
}

#[derive(Clone, Copy)]
enum Entry<'a> {
    Job(&'a Job),
    Gate(&'a Gate),
}

impl<'a> Registry<'a> {
    fn new(config: &'a Config) -> Self {
        let all = config
            .jobs
            .iter()
            .map(Entry::Job)
            .chain(config.gates.iter().map(Entry::Gate));
        Self {
            config,
            entries: all.map(|entry| (entry.id().as_str(), entry)).collect(),
        }
    }

    fn select(&self, request: Request<'a>) -> Result<Vec<&'a str>> {
        let mut wanted: Vec<&str> = Vec::new();
        for id in request.ids {
            if !wanted.contains(&id.as_str()) {
                wanted.push(id);
            }
        }
        if wanted.is_empty() && !request.args.is_empty() {
            return Err(
                Error::new("there are arguments, but no step to give them to")
                    .help("name the step before `--`"),
            );
        }
        if wanted.is_empty() {
            wanted.extend(self.config.live_gates().map(|gate| gate.id.as_str()));
        }
        if wanted.is_empty() {
            return Err(Error::new("there is no gate to run")
                .help("declare a [[gate]] in gates.toml, or name a job"));
        }
        Ok(wanted)
    }

    /// Depth first, with a stack of its own since a chain may be long. The config has no cycle.
    fn in_dependency_order(&self, wanted: &[&'a str]) -> Result<Vec<Entry<'a>>> {
        let mut unvisited = self.entries.clone();
        let mut order = Vec::new();
        let mut stack: Vec<_> = wanted.iter().rev().map(|&id| (id, false)).collect();
        while let Some((id, has_its_needs)) = stack.pop() {
            let entry = self.find(id)?;
            if has_its_needs {
                order.push(entry);
            } else if unvisited.remove(id).is_some() {
                stack.push((id, true));
                stack.extend(
                    entry
                        .needs()
                        .iter()
                        .rev()
                        .map(|need| (need.as_str(), false)),
                );
            }
        }
        Ok(order)
    }

    fn find(&self, id: &str) -> Result<Entry<'a>> {
        match self.entries.get(id) {
            Some(Entry::Gate(gate)) if gate.retired.is_some() => {
                let retired = self
                    .config
                    .error(&gate.id, format!("the gate `{id}` is retired"));
                Err(retired.help("do not name it, and take it out of every `needs`"))
            }
            Some(&entry) => Ok(entry),
            None => {
                let hint = words::did_you_mean(id, self.entries.keys().copied());
                Err(Error::new(format!("`{id}` is no gate or job{hint}"))
                    .help("`innerloop run --list` lists them"))
            }
        }
    }
}

/// Gates and jobs have these keys in common, but no common type.
macro_rules! step_of {
    ($entry:expr, $is_gate:expr) => {
        command_of($entry.run.as_ref(), $entry.target.as_ref()).map(|script| Step {
            id: $entry.id.value.clone(),
            is_gate: $is_gate,
            script,
            inputs: $entry
                .inputs
                .as_ref()
                .map(|globs| globs.patterns().to_vec()),
            outputs: $entry.outputs.patterns().to_vec(),
            expect: $entry
                .expect
                .as_ref()
                .map(|pattern| pattern.as_str().to_owned()),
            self_test: $entry.self_test.clone(),
            timeout: $entry.timeout.map(|timeout| timeout.0),
            lock: $entry.lock.clone(),
            dir: $entry.dir.clone(),
            env: $entry.env.clone().into_iter().collect(),
        })
    };
}

impl<'a> Entry<'a> {
    fn id(self) -> &'a Located<String> {
        match self {
            Self::Job(job) => &job.id,
            Self::Gate(gate) => &gate.id,
        }
    }

    fn needs(self) -> &'a [Located<String>] {
        match self {
            Self::Job(job) => &job.needs,
            Self::Gate(gate) => &gate.needs,
        }
    }

    /// A job with only `needs` is a group. Anything else with no command would pass for no work.
    fn step(self, config: &Config) -> Result<Step> {
        let step = match self {
            Self::Job(job) => step_of!(job, false).or_else(|| {
                let is_group =
                    !job.needs.is_empty() && job.expect.is_none() && job.self_test.is_none();
                is_group.then(|| Step {
                    id: job.id.value.clone(),
                    script: GROUP.to_owned(),
                    ..Step::default()
                })
            }),
            Self::Gate(gate) => step_of!(gate, true),
        };
        let id = self.id();
        step.ok_or_else(|| config.error(id, format!("`{id}` has neither `run` nor `target`")))
    }
}
