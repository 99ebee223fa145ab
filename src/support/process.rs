//! Running other people's programs: checks and reviewers. None outlives the call that started it.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use once_cell::sync::Lazy;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process_group, test_kill_process_group, waitid,
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGTTIN, SIGTTOU};
use signal_hook::flag;

use super::error::{Error, Result};
use super::limits::Limit;

const POLL: Duration = Duration::from_millis(10);
const GRACE: Duration = Duration::from_secs(1);
const DRAIN: Duration = Duration::from_secs(3);
const HEARTBEAT_SECONDS: u64 = 15;
/// A program that writes to standard error faster than we read is made to wait.
const WAITING_LINES: usize = 1024;
/// The rest of a longer line on standard error is dropped.
const LONGEST_LINE: u64 = 64 << 10;

/// Where lines about work in progress go.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

static SIGNALS: Lazy<Signals> = Lazy::new(|| {
    let signals = Signals::default();
    for signal in [SIGINT, SIGTERM].into_iter().chain((!ignores_hang_ups()).then_some(SIGHUP)) {
        // Without a handler the signal ends this process, which is no worse.
        let _ = flag::register_usize(signal, Arc::clone(&signals.received), signal as usize);
        let _ = flag::register_conditional_default(signal, Arc::clone(&signals.ends_us));
    }
    signals
});

/// Ctrl-C, and the signals that mean the same.
#[derive(Default)]
struct Signals {
    /// The last one's number, or 0.
    received: Arc<AtomicUsize>,
    /// Set while there is no [`Delay`].
    ends_us: Arc<AtomicBool>,
    delays: Mutex<usize>,
}

/// While one exists, Ctrl-C is only noted. It ends the process when the last is dropped.
struct Delay;

impl Delay {
    fn start() -> Delay {
        let mut delays = SIGNALS.delays.lock().unwrap_or_else(PoisonError::into_inner);
        *delays += 1;
        SIGNALS.ends_us.store(false, Ordering::SeqCst);
        Delay
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        let mut delays = SIGNALS.delays.lock().unwrap_or_else(PoisonError::into_inner);
        *delays -= 1;
        if *delays == 0 {
            SIGNALS.ends_us.store(true, Ordering::SeqCst);
            if let signal @ 1.. = SIGNALS.received.load(Ordering::SeqCst) {
                let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
            }
        }
    }
}

/// Whether we were started by `nohup`. Only Linux tells that without unsafe code.
fn ignores_hang_ups() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .is_some_and(|mask| mask >> (SIGHUP - 1) & 1 == 1)
}

/// Fails if Ctrl-C was pressed. From the first call on, Ctrl-C no longer ends the process, so
/// that callers can clean up.
pub fn check_interrupt() -> Result<()> {
    static FOR_GOOD: Lazy<Delay> = Lazy::new(Delay::start);
    Lazy::force(&FOR_GOOD);
    fail_if_interrupted()
}

fn fail_if_interrupted() -> Result<()> {
    match SIGNALS.received.load(Ordering::SeqCst) {
        0 => Ok(()),
        _ => Err(Error::new("interrupted; nothing was recorded")),
    }
}

/// Variables that would point a child's git or tracker at our repository.
const REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
    "GIT_CONFIG_PARAMETERS",
    "BEADS_DIR",
    "BEADS_DB",
    "OLDPWD",
];

/// `program`, to be run in `folder` with nothing that leads back to our repository.
pub fn elsewhere(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_remove("PWD");
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command
}

pub fn shell(script: &str, folder: &Path) -> Command {
    let mut command = elsewhere("sh", folder);
    command.arg("-c").arg(script);
    command
}

/// Given the seconds that have passed, says now and then that a program is still running.
pub fn heartbeat<'a>(name: &'a str, progress: Progress<'a>) -> impl FnMut(u64) + 'a {
    let mut due = HEARTBEAT_SECONDS;
    move |seconds| {
        if seconds >= due {
            progress(&format!("{name}: still running after {seconds} s"));
            due = seconds + HEARTBEAT_SECONDS;
        }
    }
}

/// A program to run to its end.
pub struct Job<'a> {
    pub name: &'a str,
    pub command: Command,
    pub input: Vec<u8>,
    /// Keep this much of its output. With `None`, the output goes to our standard error.
    pub keep: Option<Limit>,
    pub timeout: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Killed,
    TimedOut,
    TooMuchOutput,
}

pub struct Finished {
    pub end: End,
    pub output: Vec<u8>,
    pub took: Duration,
}

/// A child and its process group, ended together when dropped.
struct Group(Child);

impl Group {
    /// The group is in the background, so the system stops it when it turns to the terminal.
    fn wants_the_terminal(&self) -> bool {
        let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let stopped = waitid(WaitId::Pid(Pid::from_child(&self.0)), options).ok().flatten();
        matches!(stopped.and_then(|status| status.stopping_signal()), Some(SIGTTIN | SIGTTOU))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.0);
        if kill_process_group(group, Signal::TERM).is_ok() {
            let asked = Instant::now();
            while asked.elapsed() < GRACE
                && (matches!(self.0.try_wait(), Ok(None)) || test_kill_process_group(group).is_ok())
            {
                std::thread::sleep(POLL);
            }
            let _ = kill_process_group(group, Signal::KILL);
        }
        let _ = self.0.wait();
    }
}

impl Job<'_> {
    /// Its standard error is ours.
    pub fn run(self, progress: Progress) -> Result<Finished> {
        let mut heartbeat = heartbeat(self.name, progress);
        self.supervise(&mut |seconds, _| heartbeat(seconds), &mut |_| {})
    }

    /// Gives each line of its standard error to `hear`, as it comes. Once a second, `watch` gets
    /// the seconds that have passed and its output so far.
    pub fn run_hearing(
        mut self,
        watch: &mut dyn FnMut(u64, &[u8]),
        hear: &mut dyn FnMut(&[u8]),
    ) -> Result<Finished> {
        self.command.stderr(Stdio::piped());
        self.supervise(watch, hear)
    }

    fn supervise(
        mut self,
        watch: &mut dyn FnMut(u64, &[u8]),
        hear: &mut dyn FnMut(&[u8]),
    ) -> Result<Finished> {
        // Ctrl-C has to wait until the program's group has been ended.
        let _delay = Delay::start();
        fail_if_interrupted()?;
        let stdout = if self.keep.is_some() { Stdio::piped() } else { std::io::stderr().into() };
        let spawned = self.command.process_group(0).stdin(Stdio::piped()).stdout(stdout).spawn();
        let mut group = Group(
            spawned.map_err(|cause| Error::new(format!("cannot start {}: {cause}", self.name)))?,
        );
        let started = Instant::now();
        if let Some(mut stdin) = group.0.stdin.take() {
            // A program is free not to read its input.
            std::thread::spawn(move || stdin.write_all(&self.input));
        }
        let most = self.keep.map_or(0, |limit| limit.bytes);
        let chunks = read_in_background(group.0.stdout.take(), most + 1);
        let errors = lines_in_background(group.0.stderr.take());
        let mut output = Vec::new();
        let mut seconds = 0;
        let mut end = loop {
            fail_if_interrupted()?;
            output.extend(chunks.try_iter().flatten());
            errors.try_iter().take(WAITING_LINES).for_each(|line| hear(&line));
            match group.0.try_wait()? {
                _ if output.len() as u64 > most => break End::TooMuchOutput,
                Some(status) => break status.code().map_or(End::Killed, End::Exited),
                None if started.elapsed() > self.timeout => break End::TimedOut,
                None if group.wants_the_terminal() => {
                    return Err(Error::new(format!(
                        "{} tried to use the terminal; give it the flags that make it ask nothing",
                        self.name
                    )));
                }
                None => std::thread::sleep(POLL),
            }
            if started.elapsed().as_secs() > seconds {
                seconds = started.elapsed().as_secs();
                watch(seconds, &output);
            }
        };
        let took = started.elapsed();
        drop(group);
        // The pipe stays open if something left the group, so the wait for its end is bounded.
        let deadline = Instant::now() + DRAIN;
        let left = || deadline.saturating_duration_since(Instant::now());
        output.extend(std::iter::from_fn(|| chunks.recv_timeout(left()).ok()).flatten());
        let last_lines = std::iter::from_fn(|| errors.recv_timeout(left().min(GRACE)).ok());
        last_lines.take_while(|_| !left().is_zero()).for_each(|line| hear(&line));
        if output.len() as u64 > most {
            end = End::TooMuchOutput;
        }
        Ok(Finished { end, output, took })
    }
}

fn read_in_background(
    pipe: Option<impl Read + Send + 'static>,
    most: u64,
) -> mpsc::Receiver<Vec<u8>> {
    let (sender, chunks) = mpsc::channel();
    if let Some(pipe) = pipe {
        std::thread::spawn(move || {
            let (mut pipe, mut buffer) = (pipe.take(most), vec![0; 1 << 16]);
            while let Ok(len @ 1..) = pipe.read(&mut buffer) {
                let _ = sender.send(buffer[..len].to_vec());
            }
        });
    }
    chunks
}

fn lines_in_background(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, lines) = mpsc::sync_channel(WAITING_LINES);
    if let Some(mut pipe) = pipe.map(BufReader::new) {
        std::thread::spawn(move || {
            let mut line = Vec::new();
            while let Ok(1..) = pipe.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line) {
                if !line.ends_with(b"\n") {
                    let _ = pipe.skip_until(b'\n');
                }
                if sender.send(std::mem::take(&mut line)).is_err() {
                    break;
                }
            }
        });
    }
    lines
}
