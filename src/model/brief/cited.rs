//! The paths that an assignment mentions. Whether they exist is for the caller to find out.

use pulldown_cmark::{Event, Parser, Tag};

/// What sets a path off from the words around it.
const DELIMITERS: &str = "`'\"()[]<>{}*,;|=“”‘’（）「」，。、：";

#[derive(Debug, PartialEq)]
pub struct Mention {
    /// As written, less any `#section` or `:line`.
    pub path: String,
    /// A link is meant to lead somewhere. A bare path may name a file that is yet to be written.
    pub is_link: bool,
}

/// The targets of the links, and then every code span and word that ends like a file's name.
pub fn mentions(text: &str) -> Vec<Mention> {
    let mut written = Vec::new();
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::Link { dest_url, .. }) => written.push((unescaped(&dest_url), true)),
            Event::Code(span) if span.contains(' ') => written.push((span.into_string(), false)),
            _ => {}
        }
    }
    let words = text.split(|c: char| c.is_whitespace() || DELIMITERS.contains(c));
    written.extend(words.filter(|word| word.contains('.')).map(|word| (word.to_owned(), false)));

    let mut found = Vec::new();
    for (text, is_link) in written {
        let path = path_in(&text);
        let has_extension = path.rsplit('/').next().is_some_and(|name| name.contains('.'));
        // As in `packages/*/README.md` and `<name>/README.md`, which do not mean the root's.
        let ends_a_pattern = !is_link && path.rfind('/') == Some(0);
        let is_address = text.contains("://") || text.starts_with("mailto:");
        if has_extension && !ends_a_pattern && !is_address {
            found.push(Mention { path: path.to_owned(), is_link });
        }
    }
    found
}

/// `docs/a.md` of `@docs/a.md#ties.` and of `spec:docs/a.md:12`.
pub fn path_in(text: &str) -> &str {
    let text = text.split(['#', '?', '§']).next().unwrap_or(text);
    let text = text.split(':').find(|part| part.contains('.')).unwrap_or(text);
    text.trim().trim_start_matches('@').trim_end_matches(['.', '!'])
}

/// A link's target with each `%20` and the like as the byte that it stands for.
fn unescaped(target: &str) -> String {
    let mut parts = target.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&part.as_bytes()[2..])),
            None => bytes.extend(format!("%{part}").bytes()),
        }
    }
    crate::support::decode::lossy(&bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::seeded::for_all;

    #[test]
    fn paths_are_found_in_links_code_and_prose() {
        let text = "See [it](my%20docs/a.md#x), `docs/b c.md` and docs/d.md:12. Not https://x.org/e.md.\n\
                    [Source: @f.md#Ties] docs/*/e.md";
        let found = mentions(text);
        assert_eq!(found[0], Mention { path: "my docs/a.md".to_owned(), is_link: true });
        let has = |path: &str| found.iter().any(|mention| mention.path == path && !mention.is_link);
        assert!(has("docs/b c.md") && has("docs/d.md") && has("f.md"), "{found:?}");
        assert!(found.iter().all(|mention| !mention.path.contains("e.md")), "{found:?}");
    }

    #[test]
    fn any_text_gives_paths_with_an_extension_and_no_anchor() {
        let texts = "(\\[a\\]\\(|\\.md|[é%2/#:@`) \n]){0,30}";
        for_all(500, texts, |text| {
            assert!(mentions(&text).iter().all(|m| m.path.contains('.') && !m.path.contains('#')));
        });
    }
}
