//! Drives the real binary and real git through random histories of an honest team.
//!
//! A seed makes one history. After each step the gate is asked about the author's branch, and an
//! oracle that knows only lines judges the answer. A history ends at its first fault, which is
//! printed with a script that replays it.
//!
//! | Variable | Effect |
//! |---|---|
//! | `SIMULATOR_SEEDS=0..2000` | the seeds to run, or one seed; a quick set by default |
//! | `SIMULATOR_KEEP=DIR` | keeps the repositories of each history in `DIR/SEED` |
//! | `REVIEW_BRIEF_BIN=PATH` | judges another build |

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::print_stderr)]

mod github;
mod oracle;
mod range;
mod repos;
mod reviews;
mod team;
mod work;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::{env, ops, thread};

use oracle::Check;
use repos::Repos;
use team::{Stop, Team};

const QUICK_SEEDS: ops::Range<u64> = 0..30;

/// How often each thing happened, such as `state: passed`.
#[derive(Default)]
struct Tally(BTreeMap<String, usize>);

impl Tally {
    fn count(&mut self, what: String) {
        *self.0.entry(what).or_default() += 1;
    }
}

#[test]
fn the_gate_keeps_its_rules() {
    let seeds = seeds();
    let scratch = tempfile::tempdir().unwrap();
    let projects = [(Some(true), false), (Some(false), false), (None, false), (None, true)];
    let templates = projects.map(|(independent, has_rules)| {
        let root = scratch.path().join(format!("{independent:?}-{has_rules}"));
        Repos::template(&root, independent, has_rules)
    });

    let (waiting, total) = (Mutex::new(seeds.clone()), Mutex::new(Tally::default()));
    let next_seed = || waiting.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    for (what, times) in run(seed, &templates).0 {
                        *total.lock().unwrap().0.entry(what).or_default() += times;
                    }
                }
            });
        }
    });

    let Tally(total) = total.into_inner().unwrap();
    eprintln!("seeds {seeds:?}");
    for (what, times) in &total {
        eprintln!("{times:>7}  {what}");
    }
    assert!(
        !total.keys().any(|what| what.starts_with("fault")),
        "some histories have faults; see above"
    );
    if seeds.count() >= QUICK_SEEDS.count() {
        for check in Check::ALL {
            assert!(
                total.contains_key(&format!("check: {check:?}")),
                "no history exercised {check:?}"
            );
        }
    }
}

fn seeds() -> ops::Range<u64> {
    let Ok(text) = env::var("SIMULATOR_SEEDS") else { return QUICK_SEEDS };
    let number = |text: &str| text.parse().expect("SIMULATOR_SEEDS is like 7 or 0..2000");
    match text.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&text)..number(&text) + 1,
    }
}

/// Plays one history, and prints its fault if it has one.
fn run(seed: u64, [independent, solo, default, with_rules]: &[Repos; 4]) -> Tally {
    let template = match seed % 10 {
        5..8 => with_rules,
        8 => solo,
        9 => default,
        _ => independent,
    };
    let scratch = tempfile::tempdir().unwrap();
    let root = match env::var_os("SIMULATOR_KEEP") {
        Some(keep) => std::path::absolute(Path::new(&keep).join(seed.to_string())).unwrap(),
        None => scratch.path().join("history"),
    };
    let mut repos = template.copy_to(&root);
    if matches!(seed % 10, 3 | 4 | 7) {
        repos.count_approvals();
    }
    let mut team = Team::new(seed, repos);
    match team.play() {
        Ok(()) => {}
        Err(Stop::Ambiguous(why)) => team.tally.count(format!("ended early: {why}")),
        Err(Stop::Fault(kind, detail)) => {
            eprintln!("### seed {seed}: {kind}: {detail}\n{}", team.repos.transcript);
            team.tally.count(format!("fault: {kind}"));
        }
    }
    team.tally
}
