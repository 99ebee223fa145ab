//! `init`, `uninstall`, `doctor` and `demo`.

use std::io::IsTerminal;
use std::rc::Rc;

use super::args;
use super::terminal::{Ending, Length, Terminal};
use crate::demo;
use crate::git::{Config, Repo};
use crate::hooks::{self, Installed};
use crate::session::Request;
use crate::support::disk;
use crate::support::error::{Error, Exit, Result};

pub fn init(args: &args::Init, terminal: &Terminal) -> Result<Exit> {
    let repo = Rc::new(Repo::discover()?);
    show(&hooks::init(&repo, args.shared_hooks)?, &repo, terminal)
}

pub fn uninstall(terminal: &Terminal) -> Result<Exit> {
    let repo = Repo::discover()?;
    show(&hooks::uninstall(&repo)?, &repo, terminal)
}

fn show(done: &Installed, repo: &Repo, terminal: &Terminal) -> Result<Exit> {
    terminal.show(
        done,
        Ending::new(Exit::Done, done.warnings.clone(), done.next.clone()),
        Length::Short,
        &repo.config,
    )
}

pub fn doctor(request: &Request, terminal: &Terminal) -> Result<Exit> {
    let repo = Rc::new(Repo::discover()?);
    let diagnosis = hooks::diagnose(&repo, request, &std::env::var_os("PATH").unwrap_or_default())?;
    let findings: Vec<String> = diagnosis
        .checks
        .iter()
        .filter(|check| !check.ok)
        .map(|check| format!("{}: {}", check.name, check.detail))
        .collect();
    let ending = Ending {
        exit: Exit::findings_if(!findings.is_empty()),
        findings,
        warnings: Vec::new(),
        next: diagnosis.next.clone(),
    };
    terminal.show(&diagnosis, ending, Length::Short, &repo.config)
}

pub fn demo(args: args::Demo, terminal: &Terminal) -> Result<Exit> {
    if terminal.json {
        return Err(Error::new("the demo is for reading, and has no JSON form; leave out --json"));
    }
    let folder =
        args.dir.map_or_else(|| disk::scratch_folder().map(tempfile::TempDir::keep), Ok)?;
    let config = Config::read();
    let colour = std::io::stdout().is_terminal() && Terminal::colours_notes(&config);
    demo::run(&folder, colour, &|text| terminal.write(text.as_bytes(), Length::Short, &config))
        .map(|()| Exit::Done)
}
