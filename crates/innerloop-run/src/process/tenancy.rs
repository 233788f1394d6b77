//! Keeps this program from dying while it has children, and its children from outliving it.

use std::io::{self, Write};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::platform::{self, Group};

/// Has `farewell` called if a signal is about to end this program, once its children are gone.
pub fn before_dying(farewell: impl Fn() + Send + 'static) {
    state().farewell = Some(Box::new(farewell));
}

/// Held while a child runs. A terminating signal takes effect when the last one is dropped.
pub(super) struct Tenancy {
    insured: Option<Group>,
}

impl Tenancy {
    pub(super) fn begin() -> io::Result<Self> {
        let mut state = state();
        if !state.signals_are_deferred {
            platform::defer_terminating_signals(&PENDING, &IDLE)?;
            state.signals_are_deferred = true;
        }
        state.tenants += 1;
        IDLE.store(false, SeqCst);
        drop(state);
        let tenancy = Self { insured: None };
        match Self::pending_signal() {
            None => Ok(tenancy),
            // Dropping the tenancy does not return.
            Some(_) => Err(io::ErrorKind::Interrupted.into()),
        }
    }

    pub(super) fn pending_signal() -> Option<i32> {
        i32::try_from(PENDING.load(SeqCst))
            .ok()
            .filter(|&signal| signal != 0)
    }

    /// Acts as if this program had been sent `signal`.
    pub(super) fn adopt_signal(signal: i32) {
        PENDING.store(signal.unsigned_abs() as usize, SeqCst);
    }

    /// Has `group` killed even if this program is, by a signal that it cannot catch.
    pub(super) fn insure(&mut self, group: Group) {
        if self.insured.replace(group).is_none() {
            let mut state = state();
            state.insured.push(group);
            state.brief_watchdog();
        }
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        let mut state = state();
        if let Some(group) = self.insured {
            state.insured.retain(|&other| other != group);
            state.brief_watchdog();
        }
        state.tenants -= 1;
        IDLE.store(state.tenants == 0, SeqCst);
        if let Some(signal) = Self::pending_signal() {
            if state.tenants == 0 {
                state.farewell.take().inspect(|farewell| farewell());
                platform::die_by(signal);
            }
            drop(state);
            loop {
                thread::park();
            }
        }
    }
}

static PENDING: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));

struct State {
    signals_are_deferred: bool,
    tenants: usize,
    insured: Vec<Group>,
    watchdog: Option<Child>,
    farewell: Option<Box<dyn Fn() + Send>>,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State {
        signals_are_deferred: false,
        tenants: 0,
        insured: Vec::new(),
        watchdog: None,
        farewell: None,
    });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Its input closes when this program ends, however that happens. The last line names the groups
/// that were still running.
const WATCHDOG: &str =
    r#"while read -r line; do last=$line; done; for id in $last; do kill -s KILL -- "-$id"; done"#;

impl State {
    /// The watchdog is a second line of defence, so a step does not fail for want of one.
    fn brief_watchdog(&mut self) {
        if self.watchdog.is_none() {
            let _alone = platform::spawn_lock();
            let mut command = platform::shell(WATCHDOG);
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            self.watchdog = command.current_dir("/").spawn().ok();
        }
        if let Some(input) = self
            .watchdog
            .as_mut()
            .and_then(|child| child.stdin.as_mut())
        {
            let ids: String = self
                .insured
                .iter()
                .map(|group| format!("{group} "))
                .collect();
            let _ = input.write_all(format!("{ids}\n").as_bytes());
        }
    }
}
