//! Telling the parts of a story or a task apart, in files as people save them.

use proptest::prelude::*;

use super::samples::*;
use crate::harness::*;

/// The criteria of an item that the range adds. Its brief has the story and none of the account.
#[track_caller]
fn criteria(repo: &Repo, path: &str, content: impl AsRef<[u8]>) -> Vec<String> {
    let ran = repo.write(path, content).run(&format!("'{path}' --patch --json"));
    column(&ran.says("clerk").never_says("LEAK_").never_says("[x]").json()["criteria"], "text")
}

fn fresh() -> Repo {
    let repo = Repo::empty();
    repo.commit("Start");
    repo
}

#[test]
fn any_encoding_and_line_end_gives_the_same_brief() {
    for sample in ALL {
        let repo = fresh();
        let text = sample.carry_out(sample.write(&repo)).read(sample.path);
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved =
            [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.replace('\n', "\r")];
        for form in saved.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(criteria(&repo, sample.path, form), sample.criteria);
        }
    }
}

#[test]
fn headings_may_be_translated_or_decorated() {
    let repo = fresh();
    let story = format!("{}\n## Registro del agente\nLEAK_\n", STORY.text());
    let translated = story
        .replace("## Story", "## Historia")
        .replace("Acceptance Criteria", "Criterios")
        .replace("Tasks / Subtasks", "Tareas");
    for text in [
        translated,
        story.replace("Acceptance Criteria", "✅ 验收标准 / Acceptance Criteria (REVISED)"),
    ] {
        assert_eq!(criteria(&repo, STORY.path, text), STORY.criteria);
    }
    let task = TASK
        .text()
        .replace("Description", "Descripción")
        .replace("Acceptance Criteria", "Criterios");
    assert_eq!(criteria(&repo, TASK.path, task + "\n## Notas\nLEAK_\n"), TASK.criteria);
}

#[test]
fn markers_outrank_headings_and_stray_fences() {
    let task = "---\nid: 7\ntitle: Fix: ties\nstatus: Done LEAK_\n---\n## Was\n<!-- SECTION:DESCRIPTION:BEGIN -->\n```\n\
        ## Implementation Notes\nA clerk wants it.\n<!-- SECTION:DESCRIPTION:END -->\n## Kriterien\n<!-- AC:BEGIN -->\n- [x] #1 Ties\n\
        <!-- AC:END -->\n## Notizen\n<!-- SECTION:NOTES:BEGIN -->\nLEAK_\n```\n## Acceptance Criteria\n- LEAK_\n<!-- SECTION:NOTES:END -->\n";
    assert_eq!(criteria(&fresh(), TASK.path, task), ["Ties"]);
}

#[test]
fn markers_around_a_whole_task_do_not_hand_over_its_notes() {
    let task = "---\nid: 7\ntitle: Ties\nstatus: Done\n---\n<!-- SECTION:DESCRIPTION:BEGIN -->\n\
        ```\n<!-- COMMENTS:BEGIN -->\nAn example for a clerk\n<!-- COMMENTS:END -->\n```\n\
        <!-- AC:BEGIN -->\n- [x] #1 Ties\n<!-- AC:END -->\n\
        ## Implementation Notes\nLEAK_\n<!-- SECTION:DESCRIPTION:END -->\n";
    assert_eq!(criteria(&fresh(), TASK.path, task), ["Ties"]);
}

#[test]
fn an_edit_between_bytes_that_are_not_text_still_counts() {
    let repo = TASK.planned();
    let with = |byte: u8| [TASK.text().replace("To Do", "Done").as_bytes(), &[byte]].concat();
    let id = |byte| repo.write(TASK.path, with(byte)).json("--no-item")["change_id"].clone();
    assert_ne!(id(0xe9), id(0xe8));
}

#[test]
fn nothing_that_is_written_as_notes_is_shown_or_alters_the_change() {
    let pieces = [
        "LEAK_",
        "## LEAK_",
        "# LEAK_",
        "### LEAK_",
        "- [x] LEAK_",
        "1. LEAK_",
        "",
        "---",
        "```",
        "| LEAK_ |",
        "## Acceptance Criteria",
        "## Dev Notes",
        "## Description",
        "Status: LEAK_",
        "<!-- AC:END -->",
    ];
    let notes = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..12);
    for (sample, heading) in [(&STORY, "Dev Agent Record"), (&TASK, "Implementation Notes")] {
        let repo = sample.planned();
        let id = repo.json("")["change_id"].clone();
        let holds = |notes: Vec<&str>| {
            repo.write(
                sample.path,
                format!("{}\n## {heading}\n{}", sample.text(), notes.join("\n")),
            );
            let brief =
                repo.run(&format!("{} --patch --json", sample.name)).never_says("LEAK_").json();
            prop_assert_eq!(&brief["change_id"], &id);
            Ok(())
        };
        seeded(20).run(&notes, holds).unwrap();
    }
}

#[test]
fn a_review_in_the_plan_is_account_however_its_title_is_worded() {
    let repo = STORY.planned();
    let id = repo.json("")["change_id"].clone();
    let with = |title: &str| {
        let review = format!("{title}\n\n- [x] MARKED\n\n## Dev Notes");
        repo.write(STORY.path, STORY.text().replace("## Dev Notes", &review))
            .run("1.2 --patch --json")
    };
    for title in [
        "### Review Findings — Round 2",
        "### Review Follow-ups Round 2 (AI)",
        "### Review Findings: second pass",
        "### Code Review Findings",
        "### Task 7: Review Follow-ups (AI)",
        "### Review Followups (AI)",
        "**Round 2 code review findings:**",
        "- [ ] Review Follow-ups (AI)",
    ] {
        assert_eq!(with(title).never_says("MARKED").json()["change_id"], id, "{title}");
    }
    for title in [
        "### Task 3: List review findings",
        "### Task 3. List review findings",
        "- [ ] Review findings: list them",
    ] {
        with(title).says("MARKED");
    }
}

#[test]
fn further_criteria_count_and_a_report_on_them_does_not() {
    let story = STORY.text().replace(
        "## Tasks",
        "## Acceptance Criteria - Phase 2\n1. Second\n## Verified Acceptance Criteria\n1. LEAK_\n\
         ## Acceptance Criteria (tested)\n1. LEAK_\n## Tasks",
    ) + "## Dev Agent Record\n## Acceptance Criteria\n1. LEAK_\n## Acceptance Criteria (REVISED)\n1. Third\n";
    assert_eq!(criteria(&fresh(), STORY.path, story)[2..], ["Second", "Third"]);
}

#[test]
fn a_kiro_requirement_may_have_a_label_or_bullets() {
    let more = "### Requirement 3\n**Acceptance Criteria:**\n1. Label\n\
        ### Requirement 4\n#### Acceptance Criteria\n- Bullet\n";
    let found = criteria(&fresh(), SPEC.path, SPEC.text().to_owned() + more);
    assert_eq!(found, [SPEC.criteria, &["3.1 Label", "4.1 Bullet"]].concat());
}

#[test]
fn a_bead_has_the_criteria_of_its_field_and_of_its_description() {
    let both =
        json!({ "acceptance_criteria": "- A\n- B", "description": "## Acceptance\n- B\n- C" });
    let brief = fresh().beads(&[with(bead("shop-1"), both)]).json("shop-1");
    assert_eq!(column(&brief["criteria"], "text"), ["A", "B", "C"]);
}
