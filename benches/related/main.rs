//! How well Related finds files, and what it costs. `docs/related.md` has the method and the figures.
//!
//! ```sh
//! cargo bench --bench related -- recall REPOSITORY...   # or RELATED_REPOSITORIES=a:b
//! cargo bench --bench related -- cost [FILES...]        # by default 800 and 100000
//! ```

#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod cost;
#[allow(dead_code, reason = "the speed benchmark uses the rest")]
#[path = "../speed/project.rs"]
mod project;
mod recall;

use std::path::PathBuf;

use recall::Sample;

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let (mode, rest) = args.split_first().map_or(("recall", &[][..]), |(mode, rest)| (mode, rest));
    match mode {
        "recall" => recall::run(&repositories(rest), Sample::Reported),
        "tune" => recall::run(&repositories(rest), Sample::Tuning),
        "cost" if rest.is_empty() => cost::run(&[800, 100_000]),
        "cost" => cost::run(&rest.iter().map(|files| files.parse().unwrap()).collect::<Vec<_>>()),
        // `cargo bench -- brief` passes its words to every benchmark.
        _ => println!("related: not run; its modes are recall, tune and cost"),
    }
}

impl project::Project {
    /// Feeds a stream to `git fast-import`.
    fn import(&self, stream: &str) {
        self.write("../stream", stream);
        let mut shell = self.command("sh");
        assert!(
            shell.args(["-c", "git fast-import --quiet < ../stream"]).status().unwrap().success()
        );
    }
}

fn repositories(args: &[String]) -> Vec<PathBuf> {
    match std::env::var_os("RELATED_REPOSITORIES") {
        Some(list) if args.is_empty() => std::env::split_paths(&list).collect(),
        _ => args.iter().map(PathBuf::from).collect(),
    }
}
