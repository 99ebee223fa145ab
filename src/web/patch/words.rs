//! Which line an edited line came from, and which of its words changed.

use std::ops::Range;

use crate::git::lines;

/// In a larger edit, lines are paired by their order alone.
const MOST_COMPARISONS: usize = 2500;

/// A longer line is neither compared nor marked.
const LONGEST_LINE: usize = 2000;

/// How alike two lines have to be for one to be an edit of the other, from 0 to 1.
const LEAST_LIKENESS: f64 = 0.55;

/// For the lines that an edit removes and adds, the indices of those that belong together, in order.
pub fn pair_lines(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    if old.len() == new.len() || old.len() * new.len() > MOST_COMPARISONS {
        return (0..old.len().min(new.len())).map(|index| (index, index)).collect();
    }
    let likeness = |a: &str, b: &str| match a.len().max(b.len()) <= LONGEST_LINE {
        true => strsim::sorensen_dice(a, b),
        false => 0.0,
    };
    // `best[i][j]` is the greatest sum of likenesses for `old[i..]` and `new[j..]`.
    let mut best = vec![vec![0.0_f64; new.len() + 1]; old.len() + 1];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            let alike = Some(likeness(old[i], new[j])).filter(|it| *it >= LEAST_LIKENESS);
            let paired = alike.map_or(0.0, |alike| alike + best[i + 1][j + 1]);
            best[i][j] = paired.max(best[i + 1][j]).max(best[i][j + 1]);
        }
    }
    let (mut pairs, mut i, mut j) = (Vec::new(), 0, 0);
    while i < old.len() && j < new.len() {
        if best[i][j] <= best[i][j + 1] {
            j += 1;
        } else if best[i][j] <= best[i + 1][j] {
            i += 1;
        } else {
            pairs.push((i, j));
            (i, j) = (i + 1, j + 1);
        }
    }
    pairs
}

/// The bytes that differ in each of two lines. None are given if the lines have little in common,
/// since marks on nearly everything tell nothing.
pub fn changed(old: &str, new: &str) -> [Vec<Range<usize>>; 2] {
    let mut marks: [Vec<Range<usize>>; 2] = Default::default();
    if old.len().max(new.len()) > LONGEST_LINE {
        return marks;
    }
    let (texts, starts) = ([old, new], [old, new].map(word_starts));
    let [was, is] = [0, 1].map(|side| {
        let words = starts[side].windows(2).map(|word| &texts[side][word[0]..word[1]]);
        String::from_iter(words.flat_map(|word| [word, "\n"]))
    });
    for edit in lines::diff(was.as_bytes(), is.as_bytes()) {
        for (side, words) in [edit.old, edit.new].into_iter().enumerate() {
            let bytes = starts[side][words.start]..starts[side][words.end];
            match marks[side].last_mut() {
                _ if bytes.is_empty() => {}
                Some(last) if texts[side][last.end..bytes.start].trim().is_empty() => {
                    last.end = bytes.end
                }
                _ => marks[side].push(bytes),
            }
        }
    }
    let marked: usize = marks[0].iter().map(|mark| old[mark.clone()].trim().len()).sum();
    let kept = old.trim().len().saturating_sub(marked);
    if kept * 3 < old.trim().len().min(new.trim().len()) { Default::default() } else { marks }
}

/// Where each word, run of blanks or other character starts, and where the line ends.
fn word_starts(line: &str) -> Vec<usize> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut starts, mut last) = (Vec::new(), None);
    for (at, c) in line.char_indices() {
        if !last.is_some_and(|last| (is_word(last) && is_word(c)) || (last == ' ' && c == ' ')) {
            starts.push(at);
        }
        last = Some(c);
    }
    starts.push(line.len());
    starts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked<'a>(old: &'a str, new: &'a str) -> [Vec<&'a str>; 2] {
        let [was, is] = changed(old, new);
        [(old, was), (new, is)].map(|(line, marks)| marks.into_iter().map(|it| &line[it]).collect())
    }

    #[test]
    fn only_the_changed_words_are_marked() {
        assert_eq!(
            marked("round(é, HALF_UP);", "round(é, HALF_EVEN);"),
            [["HALF_UP"], ["HALF_EVEN"]]
        );
        assert_eq!(marked("a = 1", "a = 1\r"), [vec![], vec!["\r"]]);
        assert_eq!(marked("return total;", "throw new Error();"), [[""; 0], []]);
    }

    #[test]
    fn a_line_is_paired_with_the_one_most_like_it() {
        let new = ["// Ties go to even.", "let sum = round(total, EVEN);", "log(sum);"];
        assert_eq!(pair_lines(&["let sum = round(total, UP);"], &new), [(0, 1)]);
        assert_eq!(pair_lines(&["unrelated"], &new), []);
    }
}
