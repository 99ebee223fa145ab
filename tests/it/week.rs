//! Plays `docs/everyday.md` as it is written.
//!
//! In a `console` block, `ada$ …` is run in Ada's clone, and must exit as its comment says. The
//! lines after it must be in its output, with `…` for any text. The `text` blocks are what is typed
//! in the editor, in their order.

use crate::editor::editing;
use crate::harness::*;
use crate::manual::{blocks, page};

fn team(settings: &str) -> Repo {
    let start = Repo::empty();
    start
        .write(SETTINGS, settings)
        .write("README.md", "# Shop\n")
        .write("shop.lock", "decimal 2.0\n");
    start.write("total.py", "def total(prices): return sum(prices)\n");
    start.write("settings.py", "TIMEOUT = 5\n").commit("Start").publish();
    start.sh("git tag v1.0 && git push -q origin v1.0").exits(0);
    for name in ["ada", "ben", "lena", "bot"] {
        let setup =
            format!("git config user.name {name} && git config user.email {name}@example.com");
        start.clone_as(name, "").sh(&format!("{setup} && git review-brief init")).exits(0);
    }
    start.clone_as("ci", "--depth 1");
    start
}

/// Whether one line of `output` has the parts of `wanted`, in order. Runs of spaces count as one.
fn has_line(output: &str, wanted: &str) -> bool {
    let flat = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    output.lines().map(flat).any(|line| {
        let after = |rest: String, part: &str| Some(rest.split_once(&flat(part))?.1.to_owned());
        wanted.split('…').try_fold(line, after).is_some()
    })
}

#[test]
fn the_everyday_page_is_a_week_that_really_happens() {
    let page = page("docs/everyday.md");
    let start = team(&blocks(&page, "toml")[0]);
    let mut typed = blocks(&page, "text").into_iter();
    let (mut output, mut commands) = (String::new(), 0);
    for line in blocks(&page, "console").concat().lines() {
        let prompt = line.split_once("$ ").filter(|(who, _)| start.outside(who).is_dir());
        let Some((who, command)) = prompt else {
            assert!(has_line(&output, line), "no `{line}` in:\n{output}");
            continue;
        };
        let mut clone = start.beside(who);
        if command.contains("--edit") {
            clone = editing(&clone, &typed.next().unwrap());
        }
        let exit = command.split_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap());
        let ran = clone.sh(command);
        assert_eq!(ran.code, exit, "{line}\n{}", ran.all());
        (output, commands) = (ran.all(), commands + 1);
    }
    assert!(commands > 40 && typed.next().is_none());

    let ci = start.beside("ci");
    ci.sh("git fetch -q --tags && git review-brief sync --fetch-only").exits(0);
    let audit = ci.json("audit --since v1.0 --head origin/main");
    assert_eq!(column(&audit["commits"], "state"), ["passed", "passed", "passed", "exempt"]);
    let log = ci.json("log --no-item --head origin/tax --since origin/tax~");
    assert_eq!(column(&log["other_records"], "kind"), ["reply", "waiver"]);
}
