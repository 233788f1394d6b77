//! Keeps the output of parallel steps apart: one step has the floor, and the others wait for it.

use crate::excerpt::Excerpt;
use crate::outcome::StepReport;

/// Something to show while steps run. Between a step's first `Output` and its `Finished` come no
/// other step's.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The step with this id has started.
    Started(&'a str),
    /// The step with this id printed these bytes. None at all: it is about to use the terminal.
    Output(&'a str, &'a [u8]),
    /// A step has ended, or will not start.
    Finished(&'a StepReport),
}

/// Shows events. It returns false once that is no longer possible, which stops the run.
pub type Observer<'a> = dyn FnMut(Event<'_>) -> bool + Send + 'a;

/// How much of each end of a waiting step's output is held.
const HELD_BYTES: usize = 4 << 20;

pub(crate) struct Floor<'a> {
    observer: &'a mut Observer<'a>,
    speaker: Option<String>,
    waiting: Vec<Waiting>,
    has_audience: bool,
}

struct Waiting {
    id: String,
    output: Excerpt,
    report: Option<StepReport>,
}

impl<'a> Floor<'a> {
    pub(crate) fn new(observer: &'a mut Observer<'a>) -> Self {
        Self {
            observer,
            speaker: None,
            waiting: Vec::new(),
            has_audience: true,
        }
    }

    /// Passes `event` on, now or when its turn comes. Returns whether anyone is still listening.
    pub(crate) fn tell(&mut self, event: Event<'_>) -> bool {
        match event {
            Event::Output(id, bytes) if self.must_wait(id) => self.place_of(id).output.push(bytes),
            Event::Finished(report) if self.must_wait(&report.id) => {
                self.place_of(&report.id).report = Some(report.clone());
            }
            Event::Started(_) | Event::Output(..) => self.show(event),
            Event::Finished(_) => {
                self.show(event);
                self.hand_on();
            }
        }
        self.has_audience
    }

    fn must_wait(&self, id: &str) -> bool {
        self.speaker.as_ref().is_some_and(|speaker| speaker != id)
    }

    fn place_of(&mut self, id: &str) -> &mut Waiting {
        let known = self.waiting.iter().position(|waiting| waiting.id == id);
        let index = known.unwrap_or(self.waiting.len());
        if known.is_none() {
            self.waiting.push(Waiting {
                id: id.to_owned(),
                output: Excerpt::new(HELD_BYTES),
                report: None,
            });
        }
        &mut self.waiting[index]
    }

    /// Steps that have ended go first, since one that is still running keeps the floor.
    fn hand_on(&mut self) {
        self.waiting.sort_by_key(|waiting| waiting.report.is_none());
        while self.speaker.is_none() && !self.waiting.is_empty() {
            let Waiting { id, output, report } = self.waiting.remove(0);
            let output = output.into_bytes();
            if !output.is_empty() {
                self.show(Event::Output(&id, &output));
            }
            if let Some(report) = report {
                self.show(Event::Finished(&report));
            }
        }
    }

    fn show(&mut self, event: Event<'_>) {
        match event {
            Event::Started(_) => {}
            Event::Output(id, _) => self.speaker = Some(id.to_owned()),
            Event::Finished(_) => self.speaker = None,
        }
        self.has_audience = self.has_audience && (self.observer)(event);
    }
}
