//! `report`.

use super::args::{self, Format};
use super::terminal::{Ending, Length, Terminal};
use crate::integrations::djinn;
use crate::model::item::ItemKind;
use crate::model::rounds::{Duty, Raised};
use crate::render::report::{self, Report};
use crate::session::{Request, Session};
use crate::settings::Protocol;
use crate::support::error::{Error, Exit, Result};
use crate::support::text;

pub fn report(args: &args::Report, request: &Request, terminal: &Terminal) -> Result<Exit> {
    let session = Session::open(request)?;
    let (item, config) = (&session.item, &session.project.config);
    let no_verdict = || {
        Error::refused(format!("{} has no verdict in git notes to report", item.id))
            .then(session.next("record one", "verdict").with(["-F", "-"]))
    };
    let latest = session.history()?.latest().ok_or_else(no_verdict)?;
    let mut ending = Ending::new(Exit::Done, session.all_warnings(), Vec::new());
    let mut changed = Vec::new();
    let mut files = |protocol: Protocol| {
        let content;
        (content, changed) = session.protocol_files(protocol, latest, args.write)?;
        ending.next = latest.route.map(|route| session.protocol_steps(route)).unwrap_or_default();
        Ok::<_, Error>(content)
    };
    let content = match args.format {
        Format::Bmad => files(Protocol::Bmad)?,
        Format::Beo => files(Protocol::Beo)?,
        Format::Specseal => files(Protocol::Specseal)?,
        _ if args.write => {
            return Err(Error::new(
                "--write is for bmad, beo and specseal, which have files of their own; redirect the output instead",
            ));
        }
        Format::Markdown => report::markdown(
            latest,
            &item.wording.criteria,
            &session.check_states_on(&latest.change_id)?,
        ),
        Format::Sarif => text::pretty_json(&report::sarif(latest)),
        Format::Djinn => text::pretty_json(&djinn::sidecar(latest)),
        Format::Beads => report::beads(
            &unfiled(&session, &mut ending.warnings)?,
            &item.id,
            item.kind == ItemKind::Bead,
        ),
    };
    if session
        .change
        .as_ref()
        .is_ok_and(|change| change.id != latest.change_id && !change.is_empty())
    {
        ending.warnings.push("the latest verdict is about an earlier change".to_owned());
    }
    if !terminal.json && !args.write {
        return terminal
            .show_bytes(content.as_bytes(), &ending.warnings, config)
            .map(|()| Exit::Done);
    }
    let report = Report {
        bead: item.id.clone(),
        format: format!("{:?}", args.format).to_lowercase(),
        content,
        write: args.write,
        changed,
    };
    terminal.show(&report, ending, Length::Short, config)
}

/// The follow-ups that no bead mentions yet, so that the report can be filed after every round.
fn unfiled(session: &Session, warnings: &mut Vec<String>) -> Result<Vec<Raised>> {
    let follow_ups = session
        .tracked()?
        .into_iter()
        .map(|tracked| tracked.raised)
        .filter(|raised| raised.duty == Duty::FollowUp);
    let (filed, unfiled): (Vec<Raised>, Vec<Raised>) = follow_ups
        .partition(|raised| session.project.tracker.mentions(&format!("Finding {}", raised.id)));
    if unfiled.is_empty() || !filed.is_empty() {
        warnings.push(format!(
            "{} to file; {} already in the tracker",
            text::count(unfiled.len(), "follow-up"),
            filed.len()
        ));
    }
    Ok(unfiled)
}
