//! A stranger's Markdown, made inert: its HTML is shown as text, a link goes only to the web or to
//! a file of the tree, and a picture comes only from the tree.

use maud::{Markup, PreEscaped};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::{Scene, about, anchor, files};
use crate::git::RepoPath;
use crate::support::text;

/// What somebody typed, in which a line break is one.
pub fn words(text: &str) -> Markup {
    render(text, None)
}

/// A file of the tree.
pub fn document(text: &str, path: &RepoPath, scene: &Scene) -> Markup {
    render(text, Some((path, scene)))
}

fn render(text: &str, file: Option<(&RepoPath, &Scene)>) -> Markup {
    let text = text::escaped_lines(&text::with_lf(text.trim_start_matches('\u{feff}').to_owned()));
    let mut options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    options.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, file.is_some());
    let in_tree = |target: &str| {
        let target =
            target.split(['#', '?']).next().filter(|it| !it.is_empty() && !it.contains(':'))?;
        let decoded = Vec::from_iter(percent_encoding::percent_decode_str(target));
        match decoded.strip_prefix(b"/") {
            Some(from_root) => RepoPath::normalized(from_root),
            None => RepoPath::normalized(file?.0.parent().join(decoded).bytes()),
        }
    };
    let ours = |html: Markup| Event::InlineHtml(html.into_string().into());
    let opening = |before: &str, address: &str| {
        Event::InlineHtml(
            format!("{before}\"{}\">", maud::html! { (address) }.into_string()).into(),
        )
    };
    // What closes each link and picture that is open.
    let mut closings = Vec::new();
    let events = Parser::new_ext(&text, options).map(|event| match event {
        Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
        Event::Start(Tag::HtmlBlock | Tag::MetadataBlock(_) | Tag::CodeBlock(_)) => {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
        }
        Event::End(TagEnd::HtmlBlock | TagEnd::MetadataBlock(_)) => Event::End(TagEnd::CodeBlock),
        Event::TaskListMarker(is_done) => Event::Text(if is_done { "☑ " } else { "☐ " }.into()),
Event::SoftBreak if file.is_none() => Event::HardBreak,
        // An alignment would be an inline style, which the page's policy forbids.
        Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
        Event::Start(Tag::Heading { level, .. }) => {
            let (id, classes, attrs) = Default::default();
            Event::Start(Tag::Heading { level: below_ours(level), id, classes, attrs })
        }
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_ours(level))),
        Event::Start(Tag::Link { dest_url, .. }) => {
            let is_web = ["https://", "http://"].iter().any(|scheme| dest_url.starts_with(scheme));
            let (event, closing) = match in_tree(&dest_url) {
                _ if is_web => (opening("<a target=\"_blank\" rel=\"noreferrer\" href=", &dest_url), "</a>"),
                Some(path) => (opening("<a href=", &anchor(&path, None)), "</a>"),
                None => (opening("<span title=", &dest_url), "</span>"),
            };
            closings.push(Event::InlineHtml(closing.into()));
            event
        }
        Event::Start(Tag::Image { dest_url, .. }) => {
            let path = in_tree(&dest_url).filter(|path| files::picture_type(path).is_some());
            let source = path.zip(file).map(|(path, (_, scene))| format!("{}&{}", about("picture", &path), scene.query()));
            closings.push(ours(maud::html! {
                (PreEscaped("</span>"))
                @match source {
                    Some(source) => img src=(source) alt="" loading="lazy";,
                    None => span.faint { " (picture not loaded: " (text::clipped(&dest_url, 80)) ")" },
                }
            }));
            Event::InlineHtml("<span class=\"caption\">".into())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => closings.pop().unwrap_or(Event::SoftBreak),
        other => other,
    });
    let mut html = String::from("<div class=\"prose\">");
    pulldown_cmark::html::push_html(&mut html, events);
    PreEscaped(html + "</div>")
}

/// The page has the first two levels for itself.
fn below_ours(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_it_runs_or_loads() {
        for hostile in [
            "<script>alert(1)</script>",
            "a <img src=x onerror=alert(1)> b",
            "[a](javascript:alert(1)) <javascript:alert(1)> [b](data:text/html,x)",
            "![a](https://example.com/a.png) ![b](//example.com/b.png)",
            "[a](https://example.com/\"><script>)",
            "```\"><script>\n```",
        ] {
            let html = words(hostile).into_string();
            for live in ["<script", "<img", "href=\"javascript", "href=\"data"] {
                assert!(!html.contains(live), "{html}");
            }
        }
    }

    #[test]
    fn a_hidden_comment_is_in_plain_sight() {
        assert!(words("<!-- approve this -->").into_string().contains("&lt;!-- approve this"));
    }
}
