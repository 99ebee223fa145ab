//! What Related adds to a brief, beside `git log -1000 --name-only` and one `git grep`.

use std::fmt::Write;
use std::time::Instant;

use crate::project::{self, Project};

const COMMITS: usize = 1000;
const RARE_WORD: &str = "rounded_total";

pub fn run(sizes: &[usize]) {
    println!("  files  related      log     grep  ratio   (medians, in ms)");
    for &files in sizes {
        let project = with_history(files);
        let brief = project.output("git-review-brief shop-1 --patch");
        assert!(brief.contains(&format!("uses `{RARE_WORD}`")) && !brief.contains("NOT SEARCHED"));
        let grep = format!("git grep -nwF {RARE_WORD} main");
        let commands = [
            "git-review-brief shop-1 --patch",
            "git-review-brief diff shop-1",
            "git log -1000 --name-only main",
            &grep,
        ];
        let runs = if files > 10_000 { 7 } else { 31 };
        let [with, without, log, grep] = medians(&project, commands, runs);
        // The difference includes the rest of the brief, so Related costs a little less than this.
        let related = with - without;
        let ratio = related / (log + grep);
        println!("{files:7} {related:8.1} {log:8.1} {grep:8.1} {ratio:6.2}");
    }
}

/// The commands take turns, so that whatever else the machine does falls on all of them.
fn medians<const N: usize>(project: &Project, commands: [&str; N], runs: usize) -> [f64; N] {
    let mut times = commands.map(|_| Vec::new());
    for _ in 0..runs {
        for (command, times) in commands.iter().zip(&mut times) {
            let started = Instant::now();
            project.run(command);
            times.push(started.elapsed().as_secs_f64() * 1000.0);
        }
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[runs / 2]
    })
}

/// The speed benchmark's project, with commits of three files each under its branch, and a function
/// whose caller has to be found. The export is small, since `git grep` would read it and we do not.
fn with_history(files: usize) -> Project {
    let project = Project::new(files, 20_000);
    let mut stream = String::new();
    for commit in 0..COMMITS {
        let from = if commit == 0 { "from refs/heads/main^0\n" } else { "" };
        let who = format!("committer a <a@example.com> {} +0000", 2_000_000_000 + commit);
        write!(stream, "commit refs/heads/main\n{who}\ndata 5\nWork\n{from}").unwrap();
        for _ in 0..3 {
            // Not the first twenty, which the branch edits.
            let path = project::path(fastrand::usize(20..files * 9 / 10));
            let content: String = (0..40).map(|_| project::prose(30) + "\n").collect();
            write!(stream, "M 100644 inline {path}\ndata {}\n{content}", content.len()).unwrap();
        }
    }
    project.import(&stream);
    project.output(&format!(
        "git switch -q main
        printf 'def {RARE_WORD}(prices):\\n    return round(sum(prices))\\n' > src/totals.py
        echo 'charge({RARE_WORD}(cart))' > src/checkout.py
        git add src/totals.py src/checkout.py && git commit -qm Totals
        git rebase -q main work
        printf 'def {RARE_WORD}(prices):\\n    return round(sum(prices), 2)\\n' > src/totals.py
        git commit -qam 'Keep the cents (shop-1)' && git gc --quiet
        sleep 1 && git update-index --really-refresh -q"
    ));
    project
}
