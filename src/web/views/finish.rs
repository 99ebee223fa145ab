//! The dialog in which the verdict is given.

use maud::{Markup, html};

use super::{Icon, Scene, icon_button, plain};
use crate::support::error::Result;
use crate::support::text::{count, joined};
use crate::web::draft::{Kind, SUMMARY};

pub fn form(scene: &Scene) -> Result<Markup> {
    let (review, draft) = (&*scene.review, &scene.draft);
    let (comments, closings) = (draft.comments(review)?, draft.closings(review));
    let blocking = comments.iter().filter(|it| it.note.kind.needs_a_fix()).count();
    let open = review.feedback.findings.iter().filter(|it| it.open).map(|it| &it.finding.id);
    let open = open.filter(|id| closings.iter().all(|(closed, _)| closed != id));
    let (own, others): (Vec<_>, Vec<_>) =
        open.partition(|id| review.reader.own_findings.contains(*id));
    let unread = review.whole.files.iter().filter(|file| !draft.has_read(file)).count();

    let unticked = review.brief.criteria.iter().filter(|it| !draft.has_ticked(&it.text)).count();

    let of_kind = |kind: Kind| {
        let number = comments.iter().filter(|it| it.note.kind == kind).count();
        let noun = if kind == Kind::Important { "important comment" } else { kind.word() };
        (number > 0).then(|| count(number, noun))
    };
    let mut sent = Vec::from_iter(Kind::OF_COMMENTS.into_iter().filter_map(of_kind));
    let replies = draft.unsent(review, Kind::Reply).len();
    sent.extend((replies > 0).then(|| count(replies, "unsent answer")));
    sent.extend((!closings.is_empty()).then(|| count(closings.len(), "closed finding")));
    let unsent = draft.unsent(review, Kind::Waive).len();
    let left = [
        (unsent > 0).then(|| format!("{} typed and not sent", count(unsent, "waiver"))),
        (unread > 0).then(|| format!("{} not marked as read", count(unread, "file"))),
        (unticked > 0)
            .then(|| format!("{unticked} of {} criteria not ticked", review.brief.criteria.len())),
    ];
    let own_files = review.whole.readers_part().len();
    let rejects = blocking > 0 || !own.is_empty();
    let asks = !rejects && comments.iter().any(|it| it.note.kind == Kind::Question);
    Ok(html! {
        div.dialog-head { h2 #finish-title { "Finish your review" } (icon_button(Icon::Close, "close", "Close (Esc)")) }
        div.summary data-id=(SUMMARY) data-kind=(Kind::Summary.word()) {
            textarea rows="4" aria-label="Summary" placeholder="A summary, in Markdown" autofocus { "\n" (draft.summary()) }
        }
        div.choices role="radiogroup" aria-label="Verdict" {
            label.choice {
                input type="radio" name="decision" value="approve" checked[!rejects && !asks] disabled[blocking > 0];
                span { b { "Approve" } span.faint {
                    @if blocking > 0 { "Not while your draft has " (count(blocking, "comment")) " marked blocker or important. "
                        button.link type="button" data-do="show-thread" data-thread=[comments.iter().find(|it| it.note.kind.needs_a_fix()).map(|it| it.id)] { "Show the first" }
                    }
                    @else if let Some(why) = &review.reader.pass_is_void { "It would let nothing through: " (plain(why)) "." }
                    @else {
                        "This exact code may land."
                        @if !own.is_empty() { " It closes " (count(own.len(), "open finding")) " of yours." }
                        @if !others.is_empty() { " It still waits for " (count(others.len(), "finding")) " that others raised." }
                    }
                } }
            }
            label.choice {
                input type="radio" name="decision" value="reject" checked[rejects];
                span { b { "Request changes" } span.faint {
                    @if blocking > 0 { "It cannot land until each blocker and important comment is answered." }
                    @else { "It cannot land until your summary is answered." }
                } }
            }
            label.choice {
                input type="radio" name="decision" value="" checked[asks];
                span { b { "Comment" } span.faint { "Neither of those. The change waits for a later approval." } }
            }
        }
        @if own_files > 0 {
            label.check {
                input type="checkbox" name="own-files";
                "Only about the " (count(own_files, "file")) " that I own"
            }
        }
        @if let Some(remote) = &review.remote {
            label.check {
                input type="checkbox" name="publish" checked[!review.change.repo.config.is_off("reviewBrief.publish")];
                "Publish to " (plain(remote))
                @if let Some(number) = review.selection.range.pr { ", and post it on pull request " (number) }
            }
        }
        ul.facts {
            @if !sent.is_empty() { li { "This also records " (joined(&sent)) "." } }
            @if left.iter().any(Option::is_some) { li.faint { (joined(left.iter().flatten())) "." } }
        }
        p.notice.bad.refusal role="alert" hidden {}
        div.editor-foot {
            span.faint { "As " (plain(&review.reader.identity.name)) @if review.reader.verdict.is_none() && !review.reader.is_author { ". The author's account opens next." } }
            button.if-moved type="button" data-do="reload" { "Load the new code" }
            button.primary type="button" data-do="record" title="Ctrl+Enter" { "Record the verdict" }
        }
    })
}
