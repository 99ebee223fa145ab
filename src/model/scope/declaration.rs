//! The `refs:` token, by which an item declares its scope.

const TOKENS: [&str; 3] = ["refs:", "ref:", "area:"];

/// What an item's text says about its scope.
#[derive(Clone, Default)]
pub struct Declaration {
    pub refs: Vec<String>,
    /// The words after the first in an item of the list. They may be account, so they stay here.
    later_words: Vec<String>,
    opens_a_line: bool,
    in_mid_line: bool,
}

impl Declaration {
    pub fn read<'a>(texts: impl IntoIterator<Item = &'a str>) -> Declaration {
        let mut declared = Declaration::default();
        for line in texts.into_iter().flat_map(|text| text.split(['\n', '\r'])) {
            let opening =
                line.trim_start_matches(|c: char| c.is_whitespace() || ">*#-".contains(c));
            match after_token(opening) {
                Some(list) => declared.read_list(list),
                None => declared.in_mid_line |= has_token_within(opening),
            }
        }
        declared
    }

    fn read_list(&mut self, list: &str) {
        self.opens_a_line = true;
        for item in list.split([',', ';']) {
            let mut words = item
                .split_whitespace()
                .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
                .filter(|word| !word.is_empty());
            let is_id =
                |word: &&str| word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
            self.refs.extend(words.next().filter(is_id).map(str::to_owned));
            self.later_words.extend(words.map(str::to_owned));
        }
    }

    pub fn extend(&mut self, other: &Declaration) {
        self.refs.extend_from_slice(&other.refs);
        self.later_words.extend_from_slice(&other.later_words);
        self.opens_a_line |= other.opens_a_line;
        self.in_mid_line |= other.in_mid_line;
    }

    /// Why the declaration may not mean what was read, if there is a reason.
    pub fn ambiguity(&self, is_node: impl Fn(&str) -> bool) -> Option<String> {
        if self.in_mid_line && !self.opens_a_line {
            return Some(
                "the token appears only in mid-line, where it is not read; open a line with it"
                    .to_owned(),
            );
        }
        let missed =
            self.later_words.iter().find(|word| is_node(word) && !self.refs.contains(word))?;
        Some(format!("the node {missed} follows a ref with no comma between, so it is not read"))
    }
}

fn after_token(text: &str) -> Option<&str> {
    let token = TOKENS.iter().find(|token| {
        text.get(..token.len()).is_some_and(|start| start.eq_ignore_ascii_case(token))
    })?;
    Some(&text[token.len()..])
}

fn has_token_within(line: &str) -> bool {
    let word_starts = line
        .match_indices(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
        .map(|(at, gap)| at + gap.len());
    word_starts
        .into_iter()
        .any(|at| after_token(&line[at..]).is_some_and(|list| !list.trim().is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refs_are_the_first_word_of_each_entry_on_a_line_that_the_token_opens() {
        let declared = Declaration::read(["- Refs: `billing`, cart ship; tax", "see refs: other"]);
        assert_eq!(declared.refs, ["billing", "cart", "tax"]);
        assert!(declared.ambiguity(|node| node == "ship").is_some_and(|why| why.contains("ship")));
        assert_eq!(declared.ambiguity(|node| node == "cart"), None);
    }

    #[test]
    fn a_token_in_mid_line_is_not_read_and_is_named() {
        let declared = Declaration::read(["see refs: billing"]);
        assert!(declared.refs.is_empty() && declared.ambiguity(|_| true).is_some());
    }
}
