//! `rounds/round-N.md`: the record of the latest round, and the files that go with it.

use std::fmt::Write;

use super::SpecSeal;
use super::todo::{self, table};
use super::words::{RED, UNVERIFIED, YELLOW, closes};
use crate::git::RepoPath;
use crate::integrations::protocols::protocol::{NewFile, Protocol, WriterInput, mark};
use crate::model::raised::{Level, Raised};
use crate::model::record::Record;
use crate::model::review::Review;
use crate::model::verdict::Route;
use crate::support::error::{Error, Result};
use crate::support::markdown::{self};
use crate::support::text;

pub fn files(written: &WriterInput) -> Result<Vec<NewFile>> {
    let (item, history, latest) = (written.item, written.history, written.latest);
    if item.protocol != Some(SpecSeal.name()) {
        return Err(Error::new(format!(
            "{} is not a folder under seal/specs/, so there is nowhere to write its round",
            item.id
        )));
    }
    let round = history.round_of(&latest.change_id);
    let folder = RepoPath::new(&item.id);
    let path = folder.join(format!("rounds/round-{round}.md"));
    let verdicts: Vec<&Record> =
        history.on_change(&latest.change_id).map(|record| &**record).collect();
    let earlier: Vec<&Record> = history
        .verdicts()
        .map(|record| &**record)
        .filter(|record| history.round_of(&record.change_id) < round)
        .collect();
    let name = item.id.rsplit('/').next().unwrap_or_default();
    let record = |count: usize| record(name, round, &verdicts[..count], &earlier, written);
    let content = match (written.read)(&path)? {
        // A fix pass fills in the record by hand, and that must not be undone.
        Some(old) if old.contains(&mark(latest)) => old,
        Some(old) if !(1..verdicts.len()).any(|count| old == record(count)) => {
            return Err(Error::new(format!(
                "{path} was left as it is: it has text that this command did not write; move it away, and run this again"
            )));
        }
        _ => record(verdicts.len()),
    };
    let mut files = todo::files(&folder, written)?;
    files.extend(report(
        folder.join(format!("rounds/round-{round}-report.md")),
        &verdicts,
        written,
    )?);
    files.push((path, content.into_bytes()));
    Ok(files)
}

/// The round's latest reply, exactly. The reviewer may have saved it there already.
fn report(path: RepoPath, verdicts: &[&Record], written: &WriterInput) -> Result<Option<NewFile>> {
    let replies = verdicts.iter().filter_map(|record| Some(record.review.as_ref()?.text.as_str()));
    let replies: Vec<&str> = replies.collect();
    let Some((latest, earlier)) = replies.split_last() else { return Ok(None) };
    if let Some(old) = (written.read)(&path)? {
        let is = |reply: &&str| {
            text::one_line(old.trim_start_matches('\u{feff}')) == text::one_line(reply)
        };
        if is(latest) {
            return Ok(None);
        }
        if !earlier.iter().any(is) {
            written.warn(format!("{path} is left as it is: it is no report that was recorded"));
            return Ok(None);
        }
    }
    let line_end = if latest.ends_with('\n') { "" } else { "\n" };
    Ok(Some((path, format!("{latest}{line_end}").into_bytes())))
}

fn glyph(raised: &Raised) -> &str {
    match raised.level {
        Level::Blocker => RED,
        Level::Major => YELLOW,
        Level::Minor => "⬜",
        Level::Note => &raised.finding.severity,
    }
}

fn location(raised: &Raised) -> String {
    // A carried finding may have moved since its place was written.
    if !raised.carried && !raised.finding.location.is_empty() {
        return raised.finding.location.clone();
    }
    let places = Some(raised.finding.place())
        .filter(|place| !place.is_empty())
        .into_iter()
        .chain(raised.finding.evidence_refs.iter().cloned());
    text::joined(places.map(|place| format!("`{place}`")))
}

fn verdict_word(raised: &Raised) -> String {
    match raised.finding.verdict.as_str() {
        "" if raised.finding.severity == UNVERIFIED => "out of verified scope",
        "" if raised.level == Level::Note => "not a defect",
        "" => "open",
        word => word,
    }
    .to_owned()
}

fn row(raised: &Raised) -> [String; 5] {
    let finding = &raised.finding;
    let (id, text) = match finding.id.parse::<usize>() {
        Ok(number) => (number.to_string(), format!("{} {}", glyph(raised), finding.text())),
        Err(_) => (glyph(raised).to_owned(), finding.text()),
    };
    let grounds = if raised.carried {
        format!("Carried from round {}, and not closed", raised.round)
    } else {
        finding.evidence.clone()
    };
    [id, text, location(raised), verdict_word(raised), grounds]
}

/// The rows of one verdict. A Markdown report has its own for the closures that it carries.
fn rows(record: &Record, earlier: &[Raised], is_last: bool) -> Vec<[String; 5]> {
    let has_own_closures = record.findings().iter().any(|raised| {
        !raised.carried && raised.finding.id.is_empty() && closes(&raised.finding.verdict)
    });
    let resolved =
        record.review.iter().flat_map(|review| &review.resolved).filter(|_| !has_own_closures);
    let closures =
        resolved.filter_map(|id| earlier.iter().rfind(|raised| raised.id == *id)).map(|raised| {
            let claim = format!(
                "round {}'s finding {} is closed — {}",
                raised.round,
                raised.finding.id,
                raised.finding.text().replace(RED, "blocking")
            );
            [
                "🟢".to_owned(),
                claim,
                location(raised),
                "confirmed".to_owned(),
                format!("Resolved by {}", record.reviewer.name),
            ]
        });
    let own = record
        .findings()
        .iter()
        .filter(|raised| !raised.carried || (is_last && raised.round < record.round))
        .map(row);
    let axes = record
        .structured()
        .into_iter()
        .flat_map(|review| &review.axes)
        .filter(|axis| axis.status == "unverified");
    let axes = axes.map(|axis| {
        [
            UNVERIFIED.to_owned(),
            format!("The axis of {}", axis.axis),
            String::new(),
            "out of verified scope".to_owned(),
            axis.note.clone(),
        ]
    });
    closures.chain(own).chain(axes).collect()
}

fn record(
    name: &str,
    round: usize,
    verdicts: &[&Record],
    earlier: &[&Record],
    written: &WriterInput,
) -> String {
    let Some(last) = verdicts.last() else { return String::new() };
    let reviews = || verdicts.iter().filter_map(|record| record.structured());
    let open = last.findings_to_fix().count();
    let needs_a_fix = match last.route {
        Some(Route::Accept) => "no".to_owned(),
        Some(Route::Capped) => "yes, and the round cap is reached".to_owned(),
        _ if last.rejects() && open > 0 => format!("yes — {open} open"),
        _ if last.rejects() => "yes".to_owned(),
        _ => "undecided".to_owned(),
    };
    let loses = reviews()
        .map(|review| review.loses_a_record_or_crashes.clone())
        .rfind(|said| !said.is_empty());
    let fields = [
        ("Target SHA", last.head.clone()),
        ("Change", last.change_id.clone()),
        ("Ran by", text::joined(verdicts.iter().map(|record| &record.reviewer.name))),
        ("Needs a fix", needs_a_fix),
        ("Loses a record or crashes", loses.unwrap_or_else(|| "not stated".to_owned())),
    ];
    let mut page = format!(
        "# {name} — review round {round}\n\n{}",
        table(["Field", "Value"], fields.map(|(field, value)| [field.to_owned(), value]))
    );
    let _ = writeln!(page, "\n- [{}] Pass", if last.is(Route::Accept) { "x" } else { " " });
    let asks: Vec<String> =
        verdicts.iter().filter_map(|record| record.ask.as_deref()).map(paragraphs).collect();
    let _ = writeln!(
        page,
        "\n## What this round was asked\n\n{}",
        if asks.is_empty() { "nothing beyond the protocol".to_owned() } else { asks.join("\n\n") }
    );
    let outside = written.item.outside_rounds.iter().flat_map(|round| round.all_rows(last));
    let raised: Vec<Raised> =
        outside.chain(earlier.iter().flat_map(|record| record.findings())).cloned().collect();
    let all_rows = verdicts.iter().flat_map(|record| rows(record, &raised, record.id == last.id));
    let _ = write!(
        page,
        "\n## Verdicts\n\n{}",
        table(["#", "Finding", "Location", "Verdict", "Grounds"], all_rows)
    );
    let _ = write!(page, "\n## Paste-ready fixes\n\n{}", fixes(verdicts));
    let probes =
        reviews().flat_map(|review| review.probes.clone()).map(|(what, result)| [what, result]);
    let _ = write!(page, "\n## Executed probes\n\n{}", table(["What was run", "Result"], probes));
    let _ = write!(
        page,
        "\n## Inherited coordinates\n\n{}",
        table(["From", "Coordinate", "Why it is still worth opening"], inherited(earlier, written))
    );
    let deferred = reviews()
        .flat_map(|review: &Review| review.deferred.clone())
        .map(|(finding, home, who)| [finding, home, who]);
    let _ = writeln!(
        page,
        "\n## Deferred\n\n{}\n{}",
        table(["Finding", "Where it went", "Who answers it"], deferred),
        mark(last)
    );
    page
}

/// The text with its line breaks, where no line of it can open a section, a table or a fence.
fn paragraphs(text: &str) -> String {
    let guard = |line: &str| {
        if line.trim_start().starts_with(['#', '|', '<', '='])
            || line.trim_start().starts_with("```")
            || line.trim_start().starts_with("~~~")
        {
            format!("\\{}", line.trim_start())
        } else {
            line.to_owned()
        }
    };
    text::escaped_lines(text.trim()).lines().map(guard).collect::<Vec<_>>().join("\n")
}

/// A report's blocks go in byte for byte: the fix pass pastes from here.
fn fixes(verdicts: &[&Record]) -> String {
    let as_block = |fix: &str| match &markdown::fences(fix)[..] {
        [only] if only.closed && only.span == (0..fix.len()) => {
            format!("{fix}{}", if fix.ends_with('\n') { "" } else { "\n" })
        }
        _ => markdown::fenced("", fix),
    };
    let mut blocks: Vec<String> = Vec::new();
    for record in verdicts {
        let own = record
            .findings()
            .iter()
            .filter(|raised| !raised.carried)
            .map(|raised| &raised.finding.fix)
            .filter(|fix| !fix.is_empty());
        blocks.extend(
            record
                .structured()
                .into_iter()
                .flat_map(|review| &review.fixes)
                .chain(own)
                .map(|fix| as_block(fix)),
        );
    }
    blocks.dedup();
    if blocks.is_empty() {
        "no paste-ready fix in the report\n".to_owned()
    } else {
        blocks.concat()
    }
}

/// Where earlier rounds looked. What they concluded is not inherited.
fn inherited(earlier: &[&Record], written: &WriterInput) -> Vec<[String; 3]> {
    let mut rows: Vec<[String; 3]> = Vec::new();
    for (record, raised) in earlier
        .iter()
        .flat_map(|record| record.findings().iter().map(move |raised| (record, raised)))
    {
        let (round, place) = (written.history.round_of(&record.change_id), location(raised));
        let name = if raised.finding.id.is_empty() { glyph(raised) } else { &raised.finding.id };
        if !raised.carried && !place.is_empty() && rows.iter().all(|row| row[1] != place) {
            rows.push([
                format!("round-{round}"),
                place,
                format!("round {round}'s {name} — {}", verdict_word(raised)),
            ]);
        }
    }
    rows
}
