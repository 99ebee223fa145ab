//! The manual says what the binary does.

use std::collections::BTreeSet;
use std::path::Path;

use pulldown_cmark::{Event, Tag};

use crate::harness::*;

pub fn page(path: &str) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// The body of each block that is fenced with `tag`.
pub fn blocks(text: &str, tag: &str) -> Vec<String> {
    let (mut lines, mut blocks) = (text.lines(), Vec::new());
    let opens = |line: &&str| line.starts_with("```") && line.trim_start_matches('`') == tag;
    while let Some(opening) = lines.find(opens) {
        let body = lines.by_ref().take_while(|line| *line != opening.trim_end_matches(tag));
        blocks.push(body.map(|line| format!("{line}\n")).collect());
    }
    blocks
}

fn block(text: &str, tag: &str) -> String {
    blocks(text, tag).remove(0)
}

fn flags(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    words
        .filter(|word| {
            word.starts_with("--") && !["--", "--help", "--json", "--project"].contains(word)
        })
        .collect()
}

#[test]
fn the_reference_has_every_command_and_flag_and_no_other() {
    let (repo, reference) = (Repo::folder(), page("docs/reference.md"));
    let item = reference.lines().find(|line| line.starts_with("*item*")).unwrap();
    let help = repo.run("--help").exits(0).out;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    let rows: Vec<&str> = reference
        .split("*item* stands")
        .next()
        .unwrap()
        .lines()
        .filter(|line| line.starts_with("| `"))
        .collect();
    assert_eq!(rows.iter().map(|row| row.split('`').nth(1).unwrap()).collect::<Vec<_>>(), commands);
    for (command, row) in commands.iter().zip(rows) {
        let help = repo.run(&format!("{command} -h")).out;
        let options = help
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with('-'))
            .filter_map(|line| line.split("  ").next());
        assert_eq!(
            flags(&row.replace("*item*", item)),
            flags(&options.collect::<Vec<_>>().join(" ")),
            "{command}"
        );
    }
}

#[test]
fn the_reference_has_every_setting() {
    let (reference, source) = (page("docs/reference.md"), page("src/workspace/settings.rs"));
    let settings = block(&reference, "toml");
    Repo::empty().write(SETTINGS, &settings).commit("Start").run("doctor").says("ok settings");
    let fields = source
        .lines()
        .filter_map(|line| line.strip_prefix("    pub ")?.split_once(':'))
        .map(|(name, _)| name);
    for field in fields.filter(|name| !name.contains(' ')) {
        let spellings = [
            format!("\n{field} = "),
            format!("[{field}]"),
            format!("[[require.{field}]]"),
            format!("[[{}]]", field.trim_end_matches('s')),
        ];
        assert!(
            spellings.iter().any(|spelling| format!("\n{settings}").contains(spelling)),
            "{field}"
        );
    }
    for key in source
        .split("PERSONAL_KEYS")
        .nth(1)
        .unwrap()
        .split("];")
        .next()
        .unwrap()
        .split('"')
        .skip(1)
        .step_by(2)
    {
        assert!(reference.contains(&format!("`reviewBrief.{key}`")), "{key}");
    }
}

#[test]
fn the_committed_schemas_are_the_generated_ones() {
    let repo = Repo::folder();
    let usage = repo.run("generate schema nonsense").exits(2).err;
    let names: Vec<&str> = usage
        .split("possible values: ")
        .nth(1)
        .unwrap()
        .split(']')
        .next()
        .unwrap()
        .split(',')
        .map(str::trim)
        .collect();
    for name in &names {
        let (path, generated) =
            (format!("docs/schemas/{name}.json"), repo.run(&format!("generate schema {name}")).out);
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::write(Path::new(ROOT).join(&path), &generated).unwrap();
        }
        assert!(
            page(&path) == generated,
            "{path} is out of date; run the tests with UPDATE_SCHEMAS=1"
        );
    }
    assert_eq!(Path::new(ROOT).join("docs/schemas").read_dir().unwrap().count(), names.len());
}

#[test]
fn each_protocols_worked_example_ends_passed() {
    for protocol in ["bmad", "beo", "specseal"] {
        let example = block(&page(&format!("docs/{protocol}.md")), "sh");
        Repo::folder().sh(&format!("set -e\n{example}")).exits(0).says("wrote ").says("passed — ");
    }
}

#[test]
fn the_example_in_each_prompt_is_accepted() {
    let repo = Repo::shop();
    repo.write("task.md", "Acceptance: it works").write("src/total.py", lines("total", 3));
    for (protocol, tag) in [
        ("plain", "json"),
        ("djinn", "json"),
        ("bmad", "json"),
        ("beo", "json"),
        ("specseal", "markdown"),
    ] {
        let example = block(&repo.run(&format!("generate prompt --protocol {protocol}")).out, tag);
        // The default prompt explains criteria apart from its example.
        let item = if protocol == "plain" { "--no-item" } else { "task.md" };
        let verdict = repo.review(&format!("{item} --protocol {protocol} --dry-run"), example);
        assert_eq!(
            (&verdict["route"], &verdict["warnings"]),
            (&json!("fix"), &json!([])),
            "{verdict:#}"
        );
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let docs = Path::new(ROOT).join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = ["README.md", "CHANGELOG.md"].map(|name| Path::new(ROOT).join(name));
    let mut broken = Vec::new();
    for from in docs.filter(|path| path.extension().is_some_and(|it| it == "md")).chain(pages) {
        for event in pulldown_cmark::Parser::new(&std::fs::read_to_string(&from).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            let (file, part) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let to = if file.is_empty() { from.clone() } else { from.with_file_name(file) };
            let has_part = |text: String| {
                text.lines().any(|line| line.starts_with('#') && anchor(line) == part)
            };
            let is_there = match part {
                "" => to.exists(),
                _ => std::fs::read_to_string(&to).is_ok_and(has_part),
            };
            if !is_there && !file.starts_with("https://") {
                broken.push(format!("{}: {dest_url}", from.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readmes_brief_is_the_demos() {
    let demo = Repo::folder().run("demo shop").out;
    for excerpt in block(&page("README.md"), "text").split("…\n") {
        assert!(demo.contains(excerpt), "{excerpt}");
    }
}

#[test]
fn the_readmes_review_in_the_terminal_ends_passed() {
    let (repo, readme) = (Repo::worked(), page("README.md"));
    let steps = block(&readme[readme.find("in the terminal:").unwrap()..], "sh");
    repo.git("config user.name sue && git config user.email sue@example.com");
    repo.sh(&format!("set -e\n{steps}")).exits(0).says("+rounded 10").says("passed — ");
}

#[test]
fn the_readmes_steps_end_in_a_gated_push() {
    let (repo, readme) = (Repo::empty(), page("README.md"));
    let steps = blocks(&readme[readme.find("## As a gate").unwrap()..], "sh");
    let editor = r#"#!/bin/sh
sed 's/^push = .*/push = "require-trunk"/; s/^independent = .*/independent = true/' "$1" > ~/new
cp ~/new "$1""#;
    repo.write("a", "").commit("Start").publish().script("../editor", editor);
    repo.with_env("EDITOR", repo.outside("editor")).sh(&format!("set -e\n{}", steps[0])).exits(0);
    let colleague = repo.clone_as("colleague", "");
    colleague.sh("git config user.name sue && git config user.email sue@example.com").exits(0);
    colleague.sh(&format!("set -e\n{}", steps[1])).exits(0).says("origin/require-reviews");
    repo.clone_as("ci", "").run("gate --head require-reviews").exits(0);
    repo.sh("git fetch && git push origin require-reviews:main").exits(0);

    repo.git("switch -qc work");
    repo.write("a", "edited").commit("Work").sh("git push origin work").exits(0).says("unreviewed");
    repo.sh("git push origin work:main").exits(1).says("show --no-item");
    repo.run("verdict -m 'REVIEW PASSED: my own'").exits(0);
    repo.sh("git push origin work:main").exits(1).says("not independent");
    repo.pass("--no-item").sh("git push origin work:main").exits(0);
}
