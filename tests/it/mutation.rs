//! The mutation check on the reports of jest, vitest, gotestsum and Surefire.
//!
//! Each sample in `tests/fixtures/mutation` has a base, a change, and what its runners reported with
//! the change's code reverted, less times and messages. A comment marks each test that is `vacuous` or
//! has to be `not checked`. `outside` runs the real programs on the same samples.

use proptest::prelude::*;

use crate::harness::*;
use crate::reviews::{damage, damaged};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/mutation");

pub fn sample(name: &str, command: &str) -> Repo {
    let repo = Repo::empty();
    let tests = "['**/test/**', '**/*_test.go']";
    repo.write(SETTINGS, format!("[mutation]\ntests = {tests}\ncommand = '''{command}'''\n"));
    repo.sh(&format!("cp -R '{SAMPLES}/{name}/base/.' .")).exits(0);
    repo.commit("Start").git("switch -qc work");
    repo.sh(&format!("cp -R '{SAMPLES}/{name}/change/.' .")).exits(0);
    repo.commit("Work");
    repo
}

fn mutation(repo: &Repo) -> Value {
    repo.json("verify --no-item --mutation")["mutation"].clone()
}

/// Each survivor as `file:line`.
fn survivors(mutation: &Value) -> Vec<String> {
    let [files, lines] = ["file", "line"].map(|key| column(&mutation["survivors"], key));
    files.iter().zip(lines).map(|(file, line)| format!("{file}:{line}")).collect()
}

#[track_caller]
pub fn assert_as_marked(repo: &Repo, caught: usize) -> Value {
    let marked = |mark: &str, fields: &str| -> Vec<String> {
        let found = repo.git(&format!("grep -n '// {mark}' | cut -d: -f{fields}"));
        found.lines().map(str::to_owned).collect()
    };
    let mutation = mutation(repo);
    assert_eq!(survivors(&mutation), marked("vacuous", "1,2"), "{mutation:#}");
    assert_eq!(column(&mutation["unchecked"], "file"), marked("not checked", "1"), "{mutation:#}");
    assert_eq!(mutation["caught"], caught, "{mutation:#}");
    mutation
}

fn recorded(name: &str, runner: &str) -> Repo {
    sample(name, &format!("cp '{SAMPLES}/{name}/{runner}.xml' {{junit}}"))
}

#[test]
fn jest_and_vitest_titles_are_told_apart() {
    for (runner, name) in
        [("jest", "small numbers never adds"), ("vitest", "small numbers > never adds")]
    {
        let mutation = assert_as_marked(&recorded("js", runner), 4);
        assert_eq!(mutation["survivors"][0]["test"], name);
        assert_eq!(
            column(&mutation["unchecked"], "reason"),
            [
                "is put off (line 67) was skipped",
                "is never registered (line 72) matches no entry of the report"
            ]
        );
    }
}

#[test]
fn go_packages_and_subtests_are_told_apart() {
    let mutation = assert_as_marked(&recorded("go", "gotestsum"), 3);
    assert_eq!(
        column(&mutation["survivors"], "test"),
        ["TestNested/is_not_negative", "TestDouble"]
    );
}

#[test]
fn surefires_reports_are_read_one_after_another() {
    let mutation = assert_as_marked(&recorded("java", "surefire"), 2);
    assert_eq!(column(&mutation["survivors"], "test"), ["keepsTheSign", "doubles", "doubles"]);
}

/// The change adds `files`, and the runner prints `../report.xml`.
fn adding(files: &[(&str, &str)]) -> Repo {
    let settings = "[mutation]\ntests = ['test/**']\ncommand = 'cp ~/report.xml {junit}'";
    let repo = Repo::shop_with(settings);
    for (path, source) in files {
        repo.write(path, source);
    }
    repo.work();
    repo
}

#[test]
fn namesakes_that_the_report_does_not_place_are_not_checked() {
    let source = "it('adds', () => {\n  a()\n})\n";
    let repo = adding(&[("test/a.js", source), ("test/b.js", source)]);
    let suite =
        |end: &str| format!("<testsuite><testcase name='adds'>{end}</testcase></testsuite>");
    repo.write("../report.xml", suite("<failure/>") + &suite(""))
        .run("verify --no-item --mutation")
        .exits(1)
        .says("test/a.js: adds (line 1) cannot be told from a test of the same name")
        .says("test/b.js: adds (line 1) cannot be told");
    repo.write("../report.xml", suite("") + &suite(""));
    assert_eq!(survivors(&mutation(&repo)), ["test/a.js:1", "test/b.js:1"]);
}

#[test]
fn a_test_is_not_caught_by_a_failure_that_may_be_anothers() {
    for (path, source, names) in [
        ("test/a.js", "it.each(rows)('%s', check)\n", ["name='one'", "name='of a helper'"]),
        (
            "test/a_test.go",
            "func TestA(t *testing.T) {\n}\n",
            ["classname='a/test' name='TestA'", "classname='test' name='TestA'"],
        ),
    ] {
        let [own, other] = names;
        let report = format!(
            "<testsuite><testcase {own}/><testcase {other}><failure/></testcase></testsuite>"
        );
        let repo = adding(&[(path, source)]);
        repo.write("../report.xml", report)
            .run("verify --no-item --mutation")
            .exits(1)
            .says("cannot be told");
    }
}

#[test]
fn sources_and_reports_are_read_as_windows_saves_them() {
    let source = "\u{feff}class CalcTest {\r\n  @Test\r\n  void keeps(int n) {\r\n  }\r\n}\r\n";
    let repo = adding(&[("test/CalcTest.java", source)]);
    let xml =
        "\u{feff}<testsuite>\r\n<testcase classname='CalcTest' name='keeps(int)[1]'/></testsuite>";
    for bytes in [xml.into(), xml.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()] {
        repo.write("../report.xml", bytes);
        assert_eq!(survivors(&mutation(&repo)), ["test/CalcTest.java:3"]);
    }
}

#[test]
fn no_damage_to_a_report_lets_a_test_go_unmentioned() {
    let repo = sample("js", "cp ~/report.xml {junit}");
    let report = repo.read(format!("{SAMPLES}/js/vitest.xml"));
    let result = seeded(25).run(&damage(), |damage| {
        let found = mutation(repo.write("../report.xml", damaged(&report, 0, &damage)));
        let listed = |key: &str| found[key].as_array().unwrap().len() as u64;
        let mentioned =
            found["caught"].as_u64().unwrap() + listed("survivors") + listed("unchecked");
        prop_assert!(found["not_checked"].is_string() || mentioned == 16, "{found:#}");
        Ok(())
    });
    result.unwrap();
}

#[test]
fn damage_to_one_source_does_not_hide_a_survivor_in_another() {
    let repo = recorded("js", "vitest");
    let source = repo.read("test/calc.test.js");
    let result = seeded(25).run(&damage(), |damage| {
        let found = mutation(repo.write("test/calc.test.js", damaged(&source, 0, &damage)));
        prop_assert!(survivors(&found).contains(&"test/other.test.js:3".to_owned()), "{found:#}");
        Ok(())
    });
    result.unwrap();
}
