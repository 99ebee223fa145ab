//! One small item of each format: as it is planned, as its author leaves it, and as it is closed.

use crate::harness::*;

pub struct Sample {
    /// The item's id.
    pub path: &'static str,
    /// What people call it.
    pub name: &'static str,
    pub branch: &'static str,
    pub title: &'static str,
    pub criteria: &'static [&'static str],
    /// Its files. Each has a box that says `PLANNED`, or one that is a criterion.
    pub files: &'static [(&'static str, &'static str)],
    /// A script that writes the account, in which every word starts with `LEAK_`.
    pub report: &'static str,
    /// A script that does the bookkeeping after a pass.
    pub close: &'static str,
    /// A script that moves it to the archive.
    pub archive: Option<&'static str>,
}

pub const STORY: Sample = Sample {
    path: "docs/stories/1-2-round.md",
    name: "1.2",
    branch: "feat/1-2-round",
    title: "Story 1.2: Round",
    criteria: &["Ties go to even - also in refunds", "Totals add up"],
    files: &[(
        "docs/stories/1-2-round.md",
        "# Story 1.2: Round\n\nStatus: ready-for-dev\n\n## Story\n\nAs a clerk I want even ties.\n\n\
         ## Acceptance Criteria\n\n1. Ties go to even\n   - also in refunds\n2. Totals add up\n\n\
         ## Tasks / Subtasks\n\n- [ ] PLANNED\n\n## Dev Notes\n\nUse decimals.\n",
    )],
    report: "cd docs/stories
        printf '\\n### Review Findings\\nLEAK_1\\n\\n## Quality Gates\\nLEAK_2\\n\\n## Dev Agent Record\\nLEAK_3\\n' >> 1-2-round.md
        echo LEAK_4 > epic-1-retro-2026.md",
    close: "cd docs/stories; echo '1-2-round: done' > sprint-status.yaml
        { printf -- '---\\nbaseline_commit: abc\\n---\\n'; sed s/ready-for-dev/done/ 1-2-round.md; } > new; mv new 1-2-round.md",
    archive: None,
};

pub const TASK: Sample = Sample {
    path: "backlog/tasks/task-7 - Round.md",
    name: "TASK-7",
    branch: "tasks/task-7-round",
    title: "Round the totals",
    criteria: &["Ties go to even", "Totals add up"],
    files: &[(
        "backlog/tasks/task-7 - Round.md",
        "---\nid: TASK-7\ntitle: >-\n  Round the\n  totals\nstatus: To Do\nassignee: []\n---\n\n\
         ## Description\n\nAs a clerk I want even ties.\n\n## Acceptance Criteria\n\
         - [ ] #1 Ties go to even\n- [ ] #2 Totals add up\n\n## Definition of Done\n- [ ] #1 PLANNED\n",
    )],
    report: "printf '\\n## Implementation Notes\\n<!-- SECTION:NOTES:BEGIN -->\\nLEAK_1\\n## Description\\nLEAK_2\\n<!-- SECTION:NOTES:END -->\\n' >> 'backlog/tasks/task-7 - Round.md'",
    close: "for f in backlog/tasks/task-7*; do
        sed -e 's/^status: To Do/status: Done/' -e 's/^assignee: ../ordinal: 3/' -e 's/^id: TASK-7/id: \"TASK-7\"/' \"$f\" > new; mv new \"$f\"; done",
    archive: Some("mkdir backlog/completed; mv backlog/tasks/task-7* backlog/completed"),
};

pub const CHANGE: Sample = Sample {
    path: "openspec/changes/round-ties/proposal.md",
    name: "round-ties",
    branch: "feat/round-ties",
    title: "round-ties",
    criteria: &["Rounding — A tie: **WHEN** it ties **THEN** it goes to even"],
    files: &[
        ("openspec/changes/round-ties/proposal.md", "## Why\n\nAs a clerk I want even ties.\n"),
        ("openspec/changes/round-ties/tasks.md", "- [ ] PLANNED\n"),
        (
            "openspec/changes/round-ties/specs/totals/spec.md",
            "## ADDED Requirements\n### Requirement: Rounding\nIt SHALL round.\n```\n#### Scenario: None\n```\n\
             #### Scenario: A tie\n- **WHEN** it ties\n- **THEN** it goes to even\n",
        ),
    ],
    report: "echo 'note: LEAK_1' > openspec/changes/round-ties/.openspec.yaml",
    close: "echo 'created: 2026-01-31' >> openspec/changes/round-ties/.openspec.yaml",
    archive: Some(
        "cd openspec/changes; mkdir archive; mv round-ties archive/2026-01-31-round-ties",
    ),
};

pub const FEATURE: Sample = Sample {
    path: "specs/001-round/spec.md",
    name: "001",
    branch: "001-round",
    title: "Feature Specification: Round",
    criteria: &[
        "**Given** a tie, **Then** even",
        "**FR-001a**: It MUST round",
        "**SC-001**: No drift",
    ],
    files: &[
        (
            "specs/001-round/spec.md",
            "# Feature Specification: Round\n\n**Status**: Draft\n\nAs a clerk I want even ties.\n\n\
             1. **Given** a tie,\n   **Then** even\n\n- **FR-001a**: It MUST round\n- **Total**: a sum\n- **SC-001**: No drift\n",
        ),
        ("specs/001-round/tasks.md", "- [ ] PLANNED\n"),
    ],
    report: "cd specs/001-round; mkdir checklists; echo LEAK_1 > checklists/requirements.md",
    close: "cd specs/001-round; sed s/Draft/Implemented/ spec.md > new; mv new spec.md",
    archive: None,
};

pub const SPEC: Sample = Sample {
    path: ".kiro/specs/even-ties/requirements.md",
    name: "even-ties",
    branch: "even-ties",
    title: "even-ties",
    criteria: &["1.1 WHEN it ties THEN even", "2.1 WHEN refunded THEN the same"],
    files: &[
        (
            ".kiro/specs/even-ties/requirements.md",
            "# Requirements Document\n\nAs a clerk I want even ties.\n\n### Requirement 1\n#### Acceptance Criteria\n\
             1. WHEN it ties THEN even\n#### Notes\n1. None\n### 要件 2\n#### 受け入れ基準\n1. WHEN refunded THEN the same\n",
        ),
        (".kiro/specs/even-ties/tasks.md", "- [ ] PLANNED\n"),
    ],
    report: "echo '{\"phase\": \"LEAK_1\"}' > .kiro/specs/even-ties/spec.json",
    close: "echo '{\"phase\": \"done\"}' > .kiro/specs/even-ties/spec.json",
    archive: None,
};

pub const PLAN: Sample = Sample {
    path: ".planning/phases/01-totals/01-02-PLAN.md",
    name: "01-02",
    branch: "gsd/phase-01-totals",
    title: "01-02",
    criteria: &["Ties go to even", "Totals add up"],
    files: &[
        (
            ".planning/phases/01-totals/01-02-PLAN.md",
            "---\nplan: 02\nmust_haves:\n  truths:\n    - \"Ties go to even\"\n    - Totals add up\n  artifacts:\n    - path: a\n---\n\n\
             <objective>\nAs a clerk I want even ties.\n</objective>\n\n# if a < b\n- [ ] PLANNED\n\n\
             <success_criteria>\n- Not while there are truths\n</success_criteria>\n",
        ),
        (
            ".planning/ROADMAP.md",
            "- [ ] Phase 1\n\n| Phase | Plans Complete | Status |\n|---|---|---|\n| 1 | 0/2 | Not started |\n\n*Last updated: 2026-01-01*\n",
        ),
    ],
    report: "cd .planning; echo LEAK_1 > STATE.md; echo LEAK_2 > phases/01-totals/01-02-SUMMARY.md",
    close: "cd .planning; echo Verified > phases/01-totals/01-VERIFICATION.md
        sed -e 's,0/2 | Not started,2/2 | Complete,' -e 's/01-01/01-31/' -e 's/Phase 1$/& (completed 2026-01-31)/' ROADMAP.md > new; mv new ROADMAP.md",
    archive: Some("cd .planning; mkdir milestones; mv phases milestones/v1.0-phases; cp ROADMAP.md milestones/v1.0-ROADMAP.md"),
};

pub const ALL: [&Sample; 6] = [&STORY, &TASK, &CHANGE, &FEATURE, &SPEC, &PLAN];

impl Sample {
    pub fn write<'a>(&self, repo: &'a Repo) -> &'a Repo {
        self.files.iter().fold(repo, |repo, (path, text)| repo.write(path, text))
    }

    /// A project that has this item on `main`, and an uncommitted edit to its code on `work`.
    pub fn planned(&self) -> Repo {
        let repo = Repo::empty();
        self.write(&repo).write("total.py", "plain\n").commit("Start").git("switch -qc work");
        repo.write("total.py", "rounded\n");
        repo
    }

    /// Ticks every box and writes the account.
    pub fn carry_out<'a>(&self, repo: &'a Repo) -> &'a Repo {
        for (path, _) in self.files {
            repo.write(path, repo.read(path).replace("[ ]", "[x]"));
        }
        repo.sh(self.report).exits(0);
        repo
    }

    pub fn text(&self) -> &'static str {
        self.files[0].1
    }
}

/// The ids of the items of a brief.
pub fn items(repo: &Repo, args: &str) -> Vec<String> {
    column(&repo.json(args)["items"], "id")
}
