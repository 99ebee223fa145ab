//! `verdict`, `verify`, `room` and `run`.

use std::io::IsTerminal;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use super::args;
use super::terminal::{Ending, Length, Terminal};
use crate::git::Config;
use crate::model::brief::Reach;
use crate::room::{self, Launch, Room};
use crate::session::{self, BriefOptions, Request, Session, Submission, Verdict};
use crate::support::error::{Error, Exit, Result};
use crate::support::{disk, limits, text};
use crate::verify;

fn progress(line: &str) {
    Terminal::note(&format!("review-brief: {line}"));
}

pub fn verdict(args: &args::Verdict, mut request: Request, terminal: &Terminal) -> Result<Exit> {
    let reply = match &args.file {
        Some(path) if path == Path::new("-") => {
            if std::io::stdin().is_terminal() {
                progress("type the verdict, then press Ctrl-D on an empty line");
            }
            disk::read_all(std::io::stdin(), limits::REPLY, "the reply")?
        }
        Some(path) => {
            let file = fs_err::File::open(path)?;
            request.streams.extend(file.metadata().map(|file| (file.dev(), file.ino())));
            disk::read_all(file, limits::REPLY, path.display())?
        }
        None => args.message.clone().unwrap_or_default().into_bytes(),
    };
    let submission = Submission {
        text: text::decode(reply),
        change: args.change.clone(),
        reviewer: args.reviewer.clone(),
        resolved: args.resolved.iter().map(|id| id.trim().to_owned()).collect(),
        overridden: args.overridden.clone(),
        ask: args.ask.clone(),
        prompt_hash: None,
        dry_run: args.dry_run,
    };
    let config = Config::start();
    show(&session::submit(&request, &submission)?, &Config::finish(config), terminal)
}

fn show(verdict: &Verdict, config: &Config, terminal: &Terminal) -> Result<Exit> {
    terminal.show(
        verdict,
        Ending::new(verdict.exit(), verdict.warnings.clone(), verdict.next.clone()),
        Length::Short,
        config,
    )
}

pub fn verify(args: &args::Verify, request: &Request, terminal: &Terminal) -> Result<Exit> {
    let session = Session::open(request)?;
    let options = verify::Options {
        mutation: args.mutation,
        trust_change: args.trust_change,
        timeout: Duration::from_secs(args.timeout),
    };
    let verified = verify::verify(&session, &options, &progress)?;
    let exit = if verified.error.is_some() {
        Exit::Failed
    } else {
        Exit::findings_if(!verified.findings.is_empty())
    };
    let ending = Ending {
        exit,
        findings: verified.findings.clone(),
        warnings: verified.warnings.clone(),
        next: verified.next.clone(),
    };
    terminal.show(&verified, ending, Length::Short, &session.project.config)
}

pub fn room(folder: &Path, request: &Request, terminal: &Terminal) -> Result<Exit> {
    let session = Session::open(request)?;
    if let Some(refused) = session.refuse_if_empty()? {
        return Err(Error {
            next: refused.next,
            ..Error::refused(
                "empty-change: there is no change to make a room for; choose a window with --since or --head",
            )
        });
    }
    let room = Room::build(
        &session,
        folder,
        BriefOptions { blind: true, reach: Reach::Room, ..BriefOptions::default() },
    )?;
    let verdict =
        room.verdict.clone().with(request.project.iter().flat_map(|folder| ["--project", folder]));
    terminal.show(
        &room,
        Ending::new(Exit::Done, session.all_warnings(), vec![verdict]),
        Length::Short,
        &session.project.config,
    )
}

pub fn run(args: &args::Run, request: &Request, terminal: &Terminal) -> Result<Exit> {
    let session = Session::open(request)?;
    let launch = Launch {
        command: args.command.clone(),
        reviewer: args.reviewer.clone(),
        ask: args.ask.clone(),
        timeout: Duration::from_secs(args.timeout),
    };
    show(&room::run(&session, &launch, &progress)?, &session.project.config, terminal)
}
