//! The Reachable section of a brief. The channels that were found empty share one line, and so do
//! those that nobody could inspect.

use crate::model::brief::{Brief, Channel};
use crate::render::{FAINT, Page, STRONG};
use crate::support::text;

/// What fits on a line.
const WIDTH: usize = 96;

pub fn write(brief: &Brief, page: &mut Page) {
    let channels = || brief.reachability.iter();
    if brief.details.is_in_a_prompt {
        let mut note = match channels().any(|channel| channel.has_account) {
            true => "the author's account can get to you; if any did, say so".to_owned(),
            false => "no channel to the author's account is known to be open".to_owned(),
        };
        let unknown = text::joined(channels().filter(|it| !it.inspected).map(|it| it.short_name));
        note.extend((!unknown.is_empty()).then(|| format!(" (not inspected: {unknown})")));
        page.blank();
        page.row(&[(STRONG, "Reachable — "), (FAINT, &note)]);
        return channels().filter(|it| it.has_account).for_each(|channel| carrying(channel, page));
    }
    page.heading(
        "Reachable",
        "how the author's account can still get to you. If any did, say so in your verdict.",
    );
    channels().filter(|channel| channel.has_account).for_each(|channel| carrying(channel, page));
    for channel in channels().filter(|channel| channel.closed) {
        page.styled(FAINT, format_args!("{}: closed — {}", channel.channel, channel.reason));
    }
    let is_empty =
        |channel: &&Channel| channel.inspected && !channel.closed && !channel.has_account;
    together(channels().filter(is_empty), "found empty", page);
    together(channels().filter(|channel| !channel.inspected), "NOT INSPECTED", page);
    if channels().any(|channel| channel.closed) {
        page.styled(
            FAINT,
            "Comments in the code stay open, and so does whatever lies outside this folder.",
        );
    }
    if !brief.details.withheld.is_empty() {
        let withheld = text::joined(&brief.details.withheld);
        page.styled(FAINT, format_args!("Also withheld until a verdict: {withheld}."));
    }
}

/// As many of the items as fit on the line, or else the reason. JSON has all of them.
fn carrying(channel: &Channel, page: &mut Page) {
    let amount = channel.unit.map(|unit| format!("{} — ", text::count(channel.carries, unit)));
    let amount = amount.unwrap_or_default();
    let line = |gist: &str| format!("{}: {amount}{gist}", channel.short_name);
    let with_items = |shown: usize| line(&text::some_of(&channel.items, shown));
    let fitting =
        (1..=channel.items.len()).take_while(|shown| with_items(*shown).chars().count() <= WIDTH);
    let shown = fitting.last().filter(|_| !channel.is_summed_up_by_reason);
    page.line(shown.map_or_else(|| line(&channel.reason), with_items));
}

fn together<'a>(channels: impl Iterator<Item = &'a Channel>, state: &str, page: &mut Page) {
    let names = text::joined(channels.map(|channel| channel.short_name));
    if !names.is_empty() {
        page.styled(FAINT, format_args!("{names}: {state}"));
    }
}
