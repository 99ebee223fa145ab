//! What a line of code looks like in most languages. These are guesses from shape, with no parser:
//! a wrong one costs a line of Related, and nothing else.

use bstr::ByteSlice;

/// The words that stand before the name in a definition.
const DEFINES: &str = "class const def enum fn fun func function interface let module record struct sub trait type union val var";

/// Those of them that make a local variable when they are indented.
const BINDS: &str = "const let val var";

/// The words that start a statement, which `if ready(cart) {` makes look like a definition.
const STATEMENTS: &str = "assert await case catch defer do elif else for go if match new not return switch throw try while with yield";

const IMPORTS: &str = "from import require use using";

const COMMENTS: [&str; 5] = ["//", "#", "/*", "*", "--"];

/// A definition names itself within this many bytes.
const LONGEST_HEAD: usize = 200;

/// How many lines above an edit its definition is looked for.
const LONGEST_BODY: usize = 2000;

/// Letters, digits, `_`, and every byte of a character outside ASCII.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'_') | !byte.is_ascii()
}

/// The identifiers and numbers of `text`.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_word_byte(*byte)).filter(|word| !word.is_empty())
}

/// Whether a word is `snake_case` or `camelCase`, and so cannot be plain English.
pub fn is_compound(word: &[u8]) -> bool {
    word.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        || word.windows(3).any(|run| run[0] != b'_' && run[1] == b'_' && run[2] != b'_')
}

pub fn is_comment(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    COMMENTS.iter().any(|mark| line.starts_with(mark.as_bytes()))
}

pub fn is_import(line: &[u8]) -> bool {
    words(line).next().is_some_and(|word| is_among(word, IMPORTS))
}

fn is_among(word: &[u8], list: &str) -> bool {
    list.split(' ').any(|known| known.as_bytes() == word)
}

fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// The name that a line defines: `total` in `def total(prices):`, `func (c Cart) total() {`,
/// `public int total() {` and, at the margin, `total = 0`.
pub fn defined_name(line: &[u8]) -> Option<&[u8]> {
    let is_indented = indent(line) > 0;
    let mut head = line[..line.len().min(LONGEST_HEAD)].trim_ascii();
    if let Some(receiver) = head.strip_prefix(b"func (") {
        return words(receiver.split_once_str(")")?.1).next();
    }
    if let Some(visibility) = head.strip_prefix(b"pub(") {
        head = visibility.split_once_str(")")?.1;
    }
    let is_punctuation = |byte: &u8| !is_word_byte(*byte) && !byte.is_ascii_whitespace();
    let (opening, rest) = head.split_at(head.iter().position(is_punctuation).unwrap_or(head.len()));
    let opening: Vec<&[u8]> = words(opening).collect();
    match opening[..] {
        [] => None,
        [first, ..] if is_among(first, STATEMENTS) => None,
        [first, ..] if is_indented && is_among(first, BINDS) => None,
        [b"type", name, b"struct" | b"interface"]
        | [.., b"class" | b"interface", name, b"extends" | b"implements", _] => Some(name),
        // More words than `pub const unsafe fn total` are a sentence.
        [.., keyword, name] if is_among(keyword, DEFINES) && opening.len() <= 5 => Some(name),
        [name] if !is_indented && rest.starts_with(b"=") => Some(name),
        _ => method_name(head, is_indented),
    }
}

/// For languages in which no keyword marks a function: the name before the parameters of a block.
fn method_name(head: &[u8], is_indented: bool) -> Option<&[u8]> {
    let (before, _) = head.split_once_str("(")?;
    let opens_block = head.ends_with(b"{") && !head.ends_with(b"> {");
    // C puts the brace on the next line.
    let is_c = !is_indented && head.ends_with(b")") && words(before).count() > 1;
    if !(opens_block || is_c) || before.find_byteset(b"=.\"").is_some() {
        return None;
    }
    words(before).last().filter(|name| !is_among(name, DEFINES))
}

/// The name of the definition that `lines[index]` lies in, going by indentation.
pub fn enclosing_name<'a>(lines: &[&'a [u8]], index: usize) -> Option<&'a [u8]> {
    let mut depth = indent(lines[index]);
    for line in lines[..index].iter().rev().take(LONGEST_BODY) {
        if depth == 0 {
            break;
        }
        // A closing bracket may end a signature of several lines, whose name is further up.
        let can_open = line.trim_ascii().first().is_some_and(|first| !b")]}{".contains(first));
        if can_open && indent(line) < depth && !is_comment(line) {
            depth = indent(line);
            if let Some(name) = defined_name(line) {
                return Some(name);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_known_by_their_shape() {
        for line in [
            "def total(prices):",
            "    async def total(self):\r\n",
            "pub(crate) fn total<T>(prices: &[T]) -> T {",
            "func (c *Cart) total() int {",
            "type total struct {",
            "export const total = (prices) => {",
            "export default class total extends Base {",
            "  public static List<Price> total(int count) throws Oops {",
            "static int *total(struct cart *cart)",
            "total() {",
            "total = 0",
        ] {
            assert_eq!(defined_name(line.as_bytes()), Some(&b"total"[..]), "{line}");
        }
    }

    #[test]
    fn uses_and_local_variables_are_not_definitions() {
        for line in [
            "    return total(prices)",
            "    if total(prices) {",
            "    } else if (total(prices)) {",
            "    let total = 3;",
            "    total = 0",
            "total(prices)",
            "  cart.each(function () {",
            "describe('total', () => {",
            "// def total(prices):",
            "",
        ] {
            assert_eq!(defined_name(line.as_bytes()), None, "{line}");
        }
    }

    #[test]
    fn the_enclosing_name_is_the_nearest_definition_further_out() {
        let text = "class Cart:\n  def add(self):\n    pass\n  def total(\n    self,\n  ):\n\n    if x:\n      y\nz";
        let lines: Vec<&[u8]> = text.lines().map(str::as_bytes).collect();
        assert_eq!(enclosing_name(&lines, 8), Some(&b"total"[..]));
        assert_eq!(enclosing_name(&lines, 3), Some(&b"Cart"[..]));
        assert_eq!(enclosing_name(&lines, 9), None);
    }
}
