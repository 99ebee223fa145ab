//! Takes one edited source file out of a real commit, and asks whether Related names it.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::project::Project;

const SOURCE: [&str; 19] = [
    "c", "cc", "cpp", "cs", "go", "h", "java", "js", "jsx", "kt", "mjs", "php", "py", "rb", "rs",
    "sh", "swift", "ts", "tsx",
];
const MOST_FILES: usize = 12;
const REPORTED: usize = 120;
const TUNING: usize = 300;

/// A project's commits are sorted by id. The first are reported, and the next are for tuning.
#[derive(Clone, Copy)]
pub enum Sample {
    Reported,
    Tuning,
}

struct Case {
    commit: String,
    parent: String,
    /// git's raw diff, which is the same for a commit and its cherry-picks.
    diff: String,
    held_out: String,
    /// The mode and the blob that the held-out file had in the parent.
    old_version: String,
}

impl Case {
    /// `None` unless the commit has one parent, few files, and two or more edited source files.
    fn parse(entry: &str) -> Option<Case> {
        let (ids, diff) = entry.split_once("\n\n")?;
        let (commit, parent) = ids.split_once(' ')?;
        let mut edited = Vec::new();
        for (fields, path) in diff.lines().filter_map(|line| line.split_once('\t')) {
            let fields: Vec<&str> = fields.trim_start_matches(':').split(' ').collect();
            let is_source = path.rsplit_once('.').is_some_and(|(_, end)| SOURCE.contains(&end));
            if is_source && fields[4] == "M" {
                edited.push((path, format!("{} {}", fields[0], fields[2])));
            }
        }
        if parent.is_empty() || edited.len() < 2 || diff.lines().count() > MOST_FILES {
            return None;
        }
        // The end of the id chooses the file, as its start chooses the sample.
        let choice = usize::from_str_radix(&commit[commit.len() - 4..], 16).unwrap();
        let (held_out, old_version) = edited.swap_remove(choice % edited.len());
        let [commit, parent, diff, held_out] = [commit, parent, diff, held_out].map(str::to_owned);
        Some(Case { commit, parent, diff, held_out, old_version })
    }
}

#[derive(Default)]
struct Score {
    commits: usize,
    first: usize,
    in_three: usize,
    named: usize,
    listed: usize,
}

impl Score {
    fn add(&mut self, case: &Case, listed: &[String]) {
        let place = listed.iter().position(|path| *path == case.held_out);
        self.commits += 1;
        self.first += usize::from(place == Some(0));
        self.in_three += usize::from(place.is_some_and(|place| place < 3));
        self.named += usize::from(place.is_some());
        self.listed += listed.len();
    }

    fn print(&self, name: &str) {
        let Score { commits, named, .. } = *self;
        let [share, in_three, first, listed] = [named, self.in_three, self.first, self.listed]
            .map(|count| count as f64 / commits as f64);
        println!(
            "{commits:7} {named:6} {share:6.3} {in_three:6.3} {first:6.3} {listed:6.1}  {name}"
        );
    }
}

pub fn run(repositories: &[PathBuf], sample: Sample) {
    if repositories.is_empty() {
        return println!(
            "related: not run; name clones after `recall`, or in RELATED_REPOSITORIES"
        );
    }
    println!("commits  named  share  top 3  first listed");
    let mut overall = Score::default();
    for repository in repositories {
        let repository = repository.canonicalize().unwrap();
        let project = Project::empty();
        let cases = cases(&project, &repository, sample);
        borrow_objects(&project, &repository);
        commit_without_held_out_files(&project, &cases);
        let mut score = Score::default();
        for case in &cases {
            let listed = related(&project, case);
            score.add(case, &listed);
            overall.add(case, &listed);
        }
        score.print(&repository.display().to_string());
    }
    overall.print("overall");
}

fn git(project: &Project, repository: &Path, args: &str) -> String {
    let mut git = project.command("git");
    let output = git.arg("-C").arg(repository).args(args.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// The default branch's commits. A project with too few to report adds those of its other refs.
fn cases(project: &Project, repository: &Path, sample: Sample) -> Vec<Case> {
    let of = |revisions: &str| {
        let flags = "--no-merges --no-renames --raw --no-abbrev --format=%x00%H%x20%P";
        let log = git(project, repository, &format!("log {flags} {revisions}"));
        let mut cases: Vec<Case> = log.split('\0').filter_map(Case::parse).collect();
        let mut seen = HashSet::new();
        cases.retain(|case| seen.insert(case.diff.clone()));
        cases.sort_by(|a, b| a.commit.cmp(&b.commit));
        cases
    };
    let cases = of("HEAD");
    match sample {
        Sample::Tuning => cases.into_iter().skip(REPORTED).take(TUNING).collect(),
        Sample::Reported if cases.len() < REPORTED => {
            of("--all").into_iter().take(REPORTED).collect()
        }
        Sample::Reported => cases.into_iter().take(REPORTED).collect(),
    }
}

/// Nothing is written to the repository that is measured.
fn borrow_objects(project: &Project, repository: &Path) {
    let objects = git(project, repository, "rev-parse --path-format=absolute --git-path objects");
    project.write(".git/objects/info/alternates", objects);
}

/// Makes a branch `case/COMMIT` for each case.
fn commit_without_held_out_files(project: &Project, cases: &[Case]) {
    let mut stream = String::new();
    for Case { commit, parent, held_out, old_version, .. } in cases {
        let tree = project.output(&format!("git rev-parse {commit}^{{tree}}"));
        let header =
            format!("commit refs/heads/case/{commit}\ncommitter a <a@example.com> 0 +0000");
        let files = format!("M 040000 {} \"\"\nM {old_version} {held_out}", tree.trim());
        writeln!(stream, "{header}\ndata 0\nfrom {parent}\n{files}\n").unwrap();
    }
    project.import(&stream);
}

fn related(project: &Project, case: &Case) -> Vec<String> {
    let range = ["--since", &case.parent, "--head", &format!("case/{}", case.commit)];
    let mut command = project.command("git-review-brief");
    let output = command.args(["--no-item", "--patch", "--json"]).args(range).output().unwrap();
    let brief: Value = serde_json::from_slice(&output.stdout).unwrap();
    let Some(related) = brief["related"].as_array() else {
        println!("{}: no brief, which counts as a miss: {}", case.commit, brief["findings"]);
        return Vec::new();
    };
    // A copy may lack its largest files. Any other gap would pass for a poor ranking.
    for gap in brief["related_gaps"].as_array().unwrap().iter().filter_map(Value::as_str) {
        assert!(gap.ends_with(" MiB") || gap.ends_with("not fetched"), "{}: {gap}", case.commit);
    }
    related.iter().map(|file| file["path"].as_str().unwrap().to_owned()).collect()
}
