//! Telling the user how far a long run has come.

use jiff::{SignedDuration, Timestamp};

use crate::git::Clock;

/// This much work is announced before it starts.
const MANY: usize = 100;

const BETWEEN_LINES: SignedDuration = SignedDuration::from_secs(2);

pub struct Progress<'a> {
    clock: Clock,
    say: &'a dyn Fn(&str),
    last_line: Timestamp,
}

impl<'a> Progress<'a> {
    pub fn new(clock: Clock, say: &'a dyn Fn(&str)) -> Progress<'a> {
        Progress { clock, say, last_line: clock() }
    }

    /// Called before each of `total` steps. `things` is a plural, such as "commits".
    pub fn at(&mut self, done: usize, total: usize, things: &str) {
        let now = (self.clock)();
        if (done == 0 && total >= MANY) || now.duration_since(self.last_line) >= BETWEEN_LINES {
            (self.say)(&format!("{done} of {total} {things} checked"));
            self.last_line = now;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::sync::atomic::{AtomicI64, Ordering};

    use super::*;

    fn said(clock: Clock, total: usize) -> Vec<String> {
        let lines = RefCell::new(Vec::new());
        let say = |line: &str| lines.borrow_mut().push(line.to_owned());
        let mut progress = Progress::new(clock, &say);
        (0..total).for_each(|done| progress.at(done, total, "commits"));
        lines.take()
    }

    #[test]
    fn only_much_or_slow_work_is_spoken_of() {
        assert!(said(Timestamp::default, MANY - 1).is_empty());
        assert_eq!(said(Timestamp::default, MANY), ["0 of 100 commits checked"]);

        static SECONDS: AtomicI64 = AtomicI64::new(0);
        let a_second_a_step = || Timestamp::constant(SECONDS.fetch_add(1, Ordering::Relaxed), 0);
        assert_eq!(said(a_second_a_step, 5), ["1 of 5 commits checked", "3 of 5 commits checked"]);
    }
}
