//! `show`, `diff` and `log`.

use std::ffi::OsString;
use std::io::IsTerminal;

use super::args::Show;
use super::terminal::{Ending, Length, Terminal};
use crate::git::RepoPath;
use crate::model::changed_file::ChangedFile;
use crate::render::Diff;
use crate::session::{BriefOptions, Request, Session};
use crate::support::error::{Error, Exit, Result};
use crate::support::text;

pub fn show(args: &Show, request: Request, terminal: &Terminal) -> Result<Exit> {
    let session = Session::open(&Request { is_for_a_brief: !args.release, ..request })?;
    if args.release {
        return release(&session, args.reviewer.as_deref(), terminal);
    }
    let brief = session.brief(BriefOptions {
        patch: args.patch,
        blind: args.blind,
        ..BriefOptions::default()
    })?;
    let ending = Ending::new(
        Exit::findings_if(!brief.findings.is_empty()),
        session.all_warnings(),
        session.after_brief(&brief)?,
    );
    terminal.show(
        &brief,
        Ending { findings: brief.findings.clone(), ..ending },
        Length::Long,
        &session.project.config,
    )
}

fn release(session: &Session, reader: Option<&str>, terminal: &Terminal) -> Result<Exit> {
    let release = session.release(reader)?;
    let findings = Vec::from_iter(
        release.independence_note.iter().map(|why| format!("not-independent: {why}")),
    );
    let (exit, next) = match release.refused_reason {
        Some(_) => (
            Exit::Refused,
            vec![
                session.next("read the brief", "show"),
                session.next("record your verdict", "verdict").with(["-F", "-"]),
            ],
        ),
        None => (Exit::findings_if(!findings.is_empty()), Vec::new()),
    };
    terminal.show(
        &release,
        Ending { exit, findings, warnings: session.all_warnings(), next },
        Length::Long,
        &session.project.config,
    )
}

/// The patch is the same for every item, so none has to be found.
pub fn diff(paths: &[OsString], request: &Request, terminal: &Terminal) -> Result<Exit> {
    let session = match Session::open(request) {
        Err(_) if request.item.is_none() => {
            Session::open(&Request { no_item: true, ..request.clone() })?
        }
        session => session?,
    };
    let (change, config) = (session.measured()?, &session.project.config);
    let wanted: Vec<RepoPath> =
        paths.iter().map(|path| pathspec(&session, path)).collect::<Result<_>>()?;
    let is_wanted = |file: &&ChangedFile| {
        paths.is_empty()
            || wanted.iter().any(|wanted| file.paths().any(|path| path.is_named_by(wanted)))
    };
    let listing = change.listing()?;
    let patch = change.patch(listing.iter().filter(is_wanted))?;
    let mut warnings = session.all_warnings();
    warnings.extend(
        change.left_out.iter().map(|file| format!("left out: {} ({})", file.path, file.reason)),
    );
    warnings.extend(patch.not_shown.iter().filter(|_| !terminal.json).map(ToString::to_string));
    let unmatched = wanted.iter().filter(|wanted| {
        !listing.iter().flat_map(ChangedFile::paths).any(|path| path.is_named_by(wanted))
    });
    warnings.extend(unmatched.map(|path| format!("no changed file matches {path}")));
    warnings.extend(listing.is_empty().then(|| "nothing differs from the base".to_owned()));
    if !terminal.json && !std::io::stdout().is_terminal() {
        return terminal.show_bytes(&patch.text, &warnings, config).map(|()| Exit::Done);
    }
    let diff = Diff {
        change_id: change.id.clone(),
        patch: text::lossy(&patch.text),
        not_shown: patch.not_shown,
    };
    terminal.show(&diff, Ending::new(Exit::Done, warnings, Vec::new()), Length::Long, config)
}

/// A path or a pattern from the current directory, or from the root after `:/`.
fn pathspec(session: &Session, argument: &OsString) -> Result<RepoPath> {
    let path = match argument.as_encoded_bytes() {
        [b':', b'/', from_root @ ..] => RepoPath::normalized(from_root),
        [b':', ..] => None,
        path => session.project.paths_for(path).into_iter().next(),
    };
    path.ok_or_else(|| {
        Error::new(format!(
            "{} is not a path or a pattern inside the repository",
            argument.display()
        ))
    })
}

pub fn log(request: &Request, terminal: &Terminal) -> Result<Exit> {
    let session = Session::open(request)?;
    let log = session.log()?;
    let next = log.rounds.is_empty().then(|| session.next("read the brief", "show"));
    terminal.show(
        &log,
        Ending::new(Exit::Done, session.all_warnings(), Vec::from_iter(next)),
        Length::Long,
        &session.project.config,
    )
}
