//! Whole processes, timed beside what they are compared with, on generated repositories.
//!
//! `cargo bench` runs every group; `cargo bench -- brief ledger` runs those. `docs/speed.md` has
//! the method and the figures.

#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod growth;
mod oversight;
mod project;

use std::time::Instant;

use project::{BINARY, Project};

const BRIEF: &str = "git-review-brief shop-1";

/// What git itself needs to gather a brief's facts.
const FLOOR: [&str; 5] = [
    "git diff --name-only main...HEAD",
    "git diff --name-only HEAD",
    "git ls-files --others --exclude-standard",
    "git log main..HEAD",
    "git cat-file blob HEAD:.beads/issues.jsonl",
];

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let groups: [(&str, fn()); 13] = [
        ("brief", brief),
        ("large", large),
        ("packed", packed),
        ("ledger", ledger),
        ("fresh", fresh),
        ("hooks", hooks),
        ("status", status),
        ("growth", growth::growth),
        ("list", oversight::list),
        ("audit", oversight::audit),
        ("rows", rows),
        ("room", room),
        ("beadloom", beadloom),
    ];
    println!("{:44} {:>9}   {:28} {:>9} {:>6}", "", "ms", "beside", "ms", "ratio");
    for (_, group) in groups
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        group();
    }
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.0
}

/// The two take turns, so that whatever else the machine does falls on both. Each returns its time.
fn compare(
    runs: usize,
    (name, ours): (&str, &dyn Fn() -> f64),
    (beside, theirs): (&str, &dyn Fn() -> f64),
) {
    let (mut a, mut b): (Vec<f64>, Vec<f64>) =
        (0..=runs).map(|_| (ours(), theirs())).skip(1).unzip();
    let [a, b] = [&mut a, &mut b].map(|times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    println!("{name:44} {a:9.1}   {beside:28} {b:9.1} {:6.2}", a / b);
}

impl Project {
    fn time(&self, commands: &[&str]) -> f64 {
        milliseconds(|| commands.iter().for_each(|command| self.run(command)))
    }

    fn against_the_floor(&self, runs: usize, name: &str) {
        compare(
            runs,
            (name, &|| self.time(&[BRIEF])),
            ("git's five commands", &|| self.time(&FLOOR)),
        );
    }

    /// The largest resident size of the brief or of any git that it starts, where GNU time can tell.
    fn memory(&self) {
        let measured = self.command("/usr/bin/time").args(["-f", "%M", BINARY, "shop-1"]).output();
        match measured.ok().and_then(|output| {
            String::from_utf8(output.stderr).ok()?.lines().last()?.parse::<f64>().ok()
        }) {
            Some(kib) => println!("  peak memory: {:.0} MB", kib * 1024.0 / 1e6),
            None => println!("  peak memory: not measured, for want of GNU time"),
        }
    }
}

fn brief() {
    Project::new(800, 1_400_000).against_the_floor(61, "brief: 800 files, 1.4 MB export");
    Project::new(8_000, 14_000_000).against_the_floor(31, "brief: 8,000 files, 14 MB export");
}

fn large() {
    let project = Project::new(100_000, 100_000_000);
    project.against_the_floor(7, "brief: 100,000 files, 100 MB export");
    project.memory();
    project.run("git gc --quiet");
    project.against_the_floor(7, "  the same, after git gc");
    project.memory();
}

/// What a clone has: several versions of the export in one pack, all but one of them deltas.
fn packed() {
    for (files, megabytes, runs) in [(800, 1.4, 61), (8_000, 14.0, 31), (100_000, 100.0, 7)] {
        println!("packed, 20 commits: {files} files, {megabytes} MB export");
        let project = Project::packed(files, (megabytes * 1e6) as usize);
        assert!(!project.export_is_delta("HEAD") && project.export_is_delta("HEAD~20"));
        project.against_the_floor(runs, "  head's export whole, the base's a delta");
        project.memory();

        project.advance_trunk();
        assert!(project.export_is_delta("HEAD") && project.export_is_delta("HEAD~20"));
        project.against_the_floor(runs, "  both exports deltas");
        project.memory();
    }
}

fn ledger() {
    let (full, empty) = (Project::new(800, 1_400_000), Project::new(800, 1_400_000));
    full.add_verdicts(10_000);
    println!("{:44} {:9.1}", "10,000 verdicts: first run, with no index", full.time(&[BRIEF]));
    for (name, command) in [("brief", BRIEF), ("status", "git-review-brief status")] {
        compare(
            31,
            (&format!("10,000 verdicts: {name}"), &|| full.time(&[command])),
            ("no verdicts", &|| empty.time(&[command])),
        );
    }
    // Each verdict follows another, so each pays for bringing the index up to date.
    let verdict = |project: &Project| {
        project.time(&["git-review-brief verdict shop-1 --reviewer sue -m 'REVIEW PASSED: fine'"])
    };
    let first_verdict = || {
        empty.run("git update-ref -d refs/notes/review-brief");
        verdict(&empty)
    };
    compare(21, ("10,000 verdicts: verdict", &|| verdict(&full)), ("no verdicts", &first_verdict));
}

/// The first command in a clone reads every note, to build the index.
fn fresh() {
    for (verdicts, runs) in [(10_000, 11), (50_000, 3)] {
        let origin = Project::new(800, 1_400_000);
        origin.add_verdicts(verdicts);
        let clone = origin.fresh_clone();
        let listed = clone.output(
            "git ls-tree -r refs/notes/review-brief | cut -f1 | cut -d' ' -f3 | tee ../notes",
        );
        assert_eq!(listed.lines().count(), verdicts);
        let first_status = || {
            let time = clone.time(&["git-review-brief status"]);
            assert_eq!(clone.output("rm .git/review-brief/index && echo built"), "built\n");
            time
        };
        compare(
            runs,
            (&format!("{verdicts} verdicts: first status in a clone"), &first_status),
            ("git cat-file --batch", &|| clone.time(&["sh -c 'git cat-file --batch < ../notes'"])),
        );
    }
}

/// Every hunk has thousands of look-alikes, which its fingerprint has to count.
fn rows() {
    let (project, mut random) = (Project::empty(), fastrand::Rng::with_seed(1));
    let mut rows: Vec<&str> =
        (0..200_000).map(|_| ["0,0\n", "0,1\n", "1,0\n"][random.usize(..3)]).collect();
    project.write("data.csv", rows.concat());
    project.output("git add --all && git commit -qm Start && git switch -qc work");
    rows.iter_mut().step_by(10).for_each(|row| *row = "2,2\n");
    project.write("data.csv", rows.concat());
    project.run("git commit --quiet --all --message Edit");
    assert!(project.output("git-review-brief --no-item").contains("Change — 1 file"));
    compare(
        11,
        ("brief: 200,000 repeated rows", &|| project.time(&["git-review-brief --no-item"])),
        ("git diff --stat", &|| project.time(&["git diff --stat main"])),
    );
}

fn hooks() {
    let (hooked, plain) = (Project::new(800, 1_400_000), Project::new(800, 1_400_000));
    hooked.add_verdicts(1_000);
    hooked.run("git-review-brief init");
    hooked.output(
        "echo HEAD $(git rev-parse HEAD) refs/heads/work $(git rev-parse main) > .git/update",
    );
    hooked.run("git-review-brief verdict shop-1 --reviewer sue -m 'REVIEW PASSED: fine'");
    compare(
        31,
        ("1,000 verdicts: pre-push", &|| {
            hooked.time(&["sh -c '.git/hooks/pre-push origin < .git/update'"])
        }),
        ("a brief", &|| hooked.time(&[BRIEF])),
    );

    let commit = |project: &Project| {
        project.edit(fastrand::usize(100..800));
        let time = project.time(&["git commit --quiet --all --message More"]);
        project.run("git reset --quiet --hard HEAD~");
        time
    };
    compare(
        41,
        ("1,000 verdicts: git commit after a pass", &|| commit(&hooked)),
        ("without hooks", &|| commit(&plain)),
    );
    for project in [&hooked, &plain] {
        (100..200).for_each(|file| project.commit_edit(file, "More"));
    }
    compare(
        41,
        ("1,000 verdicts: git commit, 100 on the branch", &|| commit(&hooked)),
        ("without hooks", &|| commit(&plain)),
    );
    let rebase = |project: &Project| project.time(&["git rebase --quiet --force-rebase HEAD~100"]);
    compare(
        31,
        ("1,000 verdicts: rebase of 100 commits", &|| rebase(&hooked)),
        ("without hooks", &|| rebase(&plain)),
    );
}

fn status() {
    let [ten, hundred] = [10, 100].map(|beads| {
        let project = Project::new(800, 1_400_000);
        project.add_verdicts(1_000);
        project.run("git reset --quiet --hard main");
        for bead in 0..beads {
            // Each bead edits a file of its own, and one that they all edit.
            project.edit(0);
            project.commit_edit(bead + 1, &format!("Work (shop-{bead})"));
            project.run(&format!(
                "git-review-brief verdict shop-{bead} --since HEAD~ --reviewer sue -m 'REVIEW PASSED: fine'"
            ));
        }
        assert!(project.output("git-review-brief status").starts_with("passed"));
        project
    });
    let status = |project: &Project| project.time(&["git-review-brief status"]);
    compare(
        21,
        ("1,000 verdicts: status, 100 beads", &|| status(&hundred)),
        ("10 beads", &|| status(&ten)),
    );
}

fn room() {
    for (files, runs) in [(800, 15), (8_000, 7)] {
        let project = Project::new(files, files * 1_750);
        let into = |command: &str| {
            let time = project.time(&[command]);
            project.run("rm -rf ../copy");
            time
        };
        let clone = || into("git clone --quiet --no-local --depth 1 . ../copy");
        compare(
            runs,
            (&format!("room: {files} files"), &|| {
                into("git-review-brief room shop-1 --into ../copy")
            }),
            ("git clone --depth 1", &clone),
        );
    }
}

/// `BEADLOOM_SOURCE` is Beadloom's source archive. `beadloom`, and a `bd` that answers from the
/// export, have to be on `PATH`.
fn beadloom() {
    let project = Project::empty();
    let Some(archive) = std::env::var("BEADLOOM_SOURCE")
        .ok()
        .filter(|_| project.output("command -v beadloom && command -v bd").lines().count() == 2)
    else {
        return println!(
            "beadloom: not run; it needs beadloom and bd on PATH, and BEADLOOM_SOURCE"
        );
    };
    project.output(&format!("tar xzf '{archive}' --strip-components 1 && git add -Af && git commit -qm Start && git gc -q && git switch -qc work"));
    project.output("for file in src/beadloom/application/review_brief/*.py; do echo >> $file; done; git commit -qam Work && beadloom reindex");
    let brief = |program: &str| project.time(&[&format!("{program} beadloom-mr2l.79 --json")]);
    assert!(
        project.output("beadloom review-brief beadloom-mr2l.79 --json").contains("\"scenarios\"")
    );
    compare(
        11,
        ("beadloom review-brief, warm, on its own source", &|| brief("beadloom review-brief")),
        ("git review-brief", &|| brief("git-review-brief")),
    );
}
