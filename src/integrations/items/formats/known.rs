//! The formats. `docs/items.md` says the same in words.

use super::archive::Archive;
use super::criteria::CriteriaRule;
use super::format::{FolderSetting, Format};
use super::layout::Role::{Account, Assignment, Bookkeeping, Criteria, Plan, Reviewed};
use super::layout::{Layout, Part, Shape, Title};
use super::names::Naming;

pub const ALL: &[&Format] =
    &[&CLASSIC_BMAD, &BACKLOG, &OPENSPEC, &SPEC_KIT, &SPEC_KIT_BUG, &KIRO, &KIRO_BUGFIX, &GSD];

const PROSE: Layout = Layout::all(Reviewed);

const DEFAULTS: Format = Format {
    items: "",
    roots: &[],
    marks: &[],
    setting: None,
    nested: None,
    stated_in: &[],
    is_folder: false,
    layout: Layout::all(Assignment),
    archives: &[],
    naming: Naming::BY_NAME,
    criteria: &[CriteriaRule::OwnPart],
    assignment: &[],
    plan: &[],
    shared_plan: &[],
    withheld: &[],
    account: &[],
    prose: &[],
};

pub const CLASSIC_BMAD: Format = Format {
    items: "BMAD stories",
    roots: &["_bmad-output/implementation-artifacts/", "docs/sprint-artifacts/", "docs/stories/"],
    marks: &["_bmad", "_bmad-output", "docs/sprint-artifacts", "docs/stories"],
    setting: Some(FolderSetting {
        files: &["_bmad/bmm/config.yaml"],
        keys: &["implementation_artifacts", "sprint_artifacts"],
        replaces: "_bmad-output/implementation-artifacts/",
    }),
    stated_in: &[
        "_bmad-output/implementation-artifacts/**/*[-.][0-9]*.md",
        "docs/sprint-artifacts/**/*[-.][0-9]*.md",
        "docs/stories/**/*[-.][0-9]*.md",
    ],
    layout: Layout {
        parts: &[
            Part::headed(Bookkeeping, &["status"]),
            Part::headed(Assignment, &["story", "user story"]).shaped(Shape::Any),
            Part::headed(Criteria, &["acceptance criteria"]).shaped(Shape::Numbered),
            Part::headed(Plan, &["tasks"]).shaped(Shape::Boxes),
            Part::headed(Plan, &["dev notes"]),
            Part::headed(Account, &["dev agent record", "change log", "qa results"]),
            Part::headed(Account, &["agent model used", "debug log references"]),
            Part::headed(Account, &["completion notes", "completion notes list"]),
        ],
        unlisted: Account,
        keys: &[("baseline_commit", Bookkeeping), ("status", Bookkeeping)],
        status_labels: &["status"],
        review_names: &[
            "review findings",
            "review followups",
            "review follow ups",
            "senior developer review",
        ],
        required_roles: &[Assignment, Criteria],
        ..PROSE
    },
    naming: Naming {
        needs_number: true,
        typed: &["{name}", "{number}", "{dotted}"],
        in_branch: &[
            "{name}",
            "{key}",
            "story-{number}",
            "story-{dotted}",
            "story/{number}",
            "story/{dotted}",
        ],
        in_subject: &[
            "{name}",
            "{key}",
            "story {number}",
            "story {dotted}",
            "story-{number}",
            "story-{dotted}",
        ],
        branch_label: Some("branch"),
        ..Naming::BY_NAME
    },
    plan: &["{name}.context.xml"],
    withheld: &["**/epic-[0-9]*-retro-*.md", "**/sprint-status*.yaml", "**/deferred-work.md"],
    prose: &[("**/*.md", PROSE)],
    ..DEFAULTS
};

pub const BACKLOG: Format = Format {
    items: "Backlog.md tasks",
    roots: &["backlog/", ".backlog/"],
    marks: &["backlog/tasks", "backlog/completed", ".backlog"],
    setting: Some(FolderSetting {
        files: &["backlog.config.yml"],
        keys: &["backlog_directory"],
        replaces: "backlog/",
    }),
    stated_in: &[
        "backlog/tasks/**/*.md",
        "backlog/drafts/**/*.md",
        ".backlog/tasks/**/*.md",
        ".backlog/drafts/**/*.md",
    ],
    layout: Layout {
        parts: &[
            Part::headed(Assignment, &["description"])
                .between("<!-- SECTION:DESCRIPTION:BEGIN -->", "<!-- SECTION:DESCRIPTION:END -->")
                .shaped(Shape::Any),
            Part::headed(Criteria, &["acceptance criteria"])
                .between("<!-- AC:BEGIN -->", "<!-- AC:END -->")
                .shaped(Shape::NumberedBoxes),
            Part::headed(Assignment, &["definition of done"])
                .between("<!-- DOD:BEGIN -->", "<!-- DOD:END -->"),
            Part::headed(Account, &["implementation plan"])
                .between("<!-- SECTION:PLAN:BEGIN -->", "<!-- SECTION:PLAN:END -->"),
            Part::headed(Account, &["implementation notes"])
                .between("<!-- SECTION:NOTES:BEGIN -->", "<!-- SECTION:NOTES:END -->"),
            Part::headed(Account, &["comments"])
                .between("<!-- COMMENTS:BEGIN -->", "<!-- COMMENTS:END -->"),
            Part::headed(Account, &["final summary"]).between(
                "<!-- SECTION:FINAL_SUMMARY:BEGIN -->",
                "<!-- SECTION:FINAL_SUMMARY:END -->",
            ),
        ],
        preamble: Assignment,
        unlisted: Account,
        title: Title::Key("title"),
        keys: &[
            ("status", Bookkeeping),
            ("assignee", Bookkeeping),
            ("updated_date", Bookkeeping),
            ("completed_date", Bookkeeping),
            ("ordinal", Bookkeeping),
            ("modified_files", Bookkeeping),
        ],
        citing_keys: &["references", "documentation"],
        required_keys: &["id", "title", "status"],
        ..PROSE
    },
    archives: &[
        Archive::of("backlog/tasks", "backlog/completed"),
        Archive::of("backlog/tasks", "backlog/archive/tasks"),
        Archive::of("backlog/drafts", "backlog/archive/drafts"),
        Archive::of(".backlog/tasks", ".backlog/completed"),
        Archive::of(".backlog/tasks", ".backlog/archive/tasks"),
        Archive::of(".backlog/drafts", ".backlog/archive/drafts"),
    ],
    naming: Naming {
        typed: &["{id}"],
        in_branch: &["{id}"],
        in_subject: &["{id}"],
        reaches_archives: true,
        parent_key: Some("parent_task_id"),
        ..Naming::BY_NAME
    },
    prose: &[("**/*.md", PROSE)],
    ..DEFAULTS
};

pub const OPENSPEC: Format = Format {
    items: "OpenSpec changes",
    roots: &["openspec/changes/"],
    marks: &["openspec"],
    stated_in: &["openspec/changes/*/proposal.md"],
    is_folder: true,
    archives: &[Archive::of("openspec/changes", "openspec/changes/archive").dated()],
    criteria: &[CriteriaRule::Scenarios],
    assignment: &["specs/**/spec.md"],
    plan: &["tasks.md", "design.md"],
    withheld: &["openspec/changes/*/.openspec.yaml"],
    prose: &[("**/*.md", PROSE)],
    ..DEFAULTS
};

pub const SPEC_KIT: Format = Format {
    items: "spec-kit features",
    roots: &["specs/", ".specify/"],
    marks: &["specs", ".specify"],
    stated_in: &["specs/*[0-9][0-9][0-9]*-*/spec.md"],
    is_folder: true,
    layout: Layout { status_labels: &["status"], ..Layout::all(Assignment) },
    naming: Naming {
        needs_number: true,
        number_opens_branch: true,
        typed: &["{name}", "{number}"],
        in_subject: &["{name}"],
        variables: &["SPECIFY_FEATURE_DIRECTORY", "SPECIFY_FEATURE"],
        pointer: Some((".specify/feature.json", "feature_directory")),
        ..Naming::BY_NAME
    },
    criteria: &[CriteriaRule::GivensAndIds(&["FR-", "SC-"])],
    plan: &[
        "plan.md",
        "tasks.md",
        "data-model.md",
        "architecture.md",
        "contracts/**",
        "research.md",
        "quickstart.md",
    ],
    withheld: &["specs/*[0-9][0-9][0-9]*-*/checklists/**/*.md", ".specify/feature.json"],
    account: &["checklists/**/*.md"],
    prose: &[("specs/*[0-9][0-9][0-9]*-*/**/*.md", PROSE)],
    ..DEFAULTS
};

pub const SPEC_KIT_BUG: Format = Format {
    items: "spec-kit bugs",
    roots: &[".specify/bugs/"],
    marks: &[".specify"],
    stated_in: &[".specify/bugs/*/assessment.md"],
    is_folder: true,
    withheld: &[".specify/bugs/*/fix.md", ".specify/bugs/*/test.md"],
    account: &["fix.md", "test.md"],
    ..DEFAULTS
};

pub const KIRO: Format = Format {
    items: "Kiro specs",
    roots: &[".kiro/specs/", ".kiro/plans/"],
    marks: &[".kiro"],
    stated_in: &[".kiro/specs/*/requirements.md", ".kiro/plans/*/requirements.md"],
    is_folder: true,
    layout: Layout {
        title: Title::Heading(&["requirements document", "requirements"]),
        ..Layout::all(Assignment)
    },
    criteria: &[CriteriaRule::NumberedPerRequirement],
    plan: &["tasks.md", "design.md", "research.md"],
    withheld: &[".kiro/*/*/spec.json"],
    prose: &[("**/*.md", PROSE)],
    ..DEFAULTS
};

pub const KIRO_BUGFIX: Format = Format {
    items: "Kiro bugfix specs",
    stated_in: &[".kiro/specs/*/bugfix.md"],
    layout: Layout {
        title: Title::Heading(&["bugfix requirements document"]),
        ..Layout::all(Assignment)
    },
    criteria: &[CriteriaRule::ClausesUnder(&["expected behavior", "unchanged behavior"])],
    ..KIRO
};

const GSD_REQUIREMENTS: Layout = Layout {
    status_labels: &["status"],
    progress_labels: &["last updated"],
    tracking_columns: &["phase", "plans complete"],
    status_columns: &["status", "completed", "plans complete", "plans"],
    status_remarks: &["(completed "],
    ..PROSE
};

/// Each phase has lines of its own that say how far it is.
const GSD_ROADMAP: Layout = Layout {
    progress_labels: &["last updated", "plans", "status", "completed"],
    ..GSD_REQUIREMENTS
};

pub const GSD: Format = Format {
    items: "GSD plans",
    roots: &[".planning/"],
    marks: &[".planning"],
    nested: Some((".planning/workstreams", ".planning/")),
    stated_in: &[".planning/phases/*/*-PLAN.md", ".planning/quick/*/*-PLAN.md"],
    layout: Layout {
        parts: &[Part::headed(Assignment, &[]).between("<objective>", "</objective>")],
        title: Title::None,
        keys: &[("must_haves", Assignment)],
        ..Layout::all(Plan)
    },
    archives: &[Archive::of(".planning/phases", ".planning/milestones/*-phases")],
    naming: Naming {
        suffix: "-PLAN.md",
        typed: &["{name}", "quick-{name}"],
        in_branch: &["phase-{folder}", "phase-{phase}"],
        in_subject: &["({name})", "(quick-{name})"],
        ..Naming::BY_NAME
    },
    criteria: &[
        CriteriaRule::Strings("must_haves", "truths"),
        CriteriaRule::Between("<success_criteria>", "</success_criteria>"),
    ],
    shared_plan: &[
        "*CONTEXT.md",
        "*RESEARCH.md",
        "*UI-SPEC.md",
        "*AI-SPEC.md",
        "/.planning/PROJECT.md",
        "/.planning/REQUIREMENTS.md",
        "/.planning/ROADMAP.md",
    ],
    withheld: &[
        ".planning/STATE.md",
        ".planning/state.json",
        ".planning/HANDOFF.json",
        ".planning/**/.continue-here.md",
        ".planning/RETROSPECTIVE.md",
        ".planning/milestones/v*-ROADMAP.md",
        ".planning/milestones/v*-REQUIREMENTS.md",
        ".planning/phases/*/*-SUMMARY.md",
        ".planning/phases/*/*-VERIFICATION.md",
        ".planning/phases/*/*UAT.md",
        ".planning/phases/*/*-REVIEW.md",
        ".planning/phases/*/*-REVIEWS.md",
        ".planning/phases/*/*-REVIEW-FIX.md",
        ".planning/phases/*/*-LEARNINGS.md",
        ".planning/phases/*/deferred-items.md",
        ".planning/quick/*/*-SUMMARY.md",
        ".planning/quick/*/*-VERIFICATION.md",
        ".planning/quick/*/*-REVIEW.md",
    ],
    account: &["{name}-SUMMARY.md"],
    prose: &[
        (".planning/ROADMAP.md", GSD_ROADMAP),
        (".planning/REQUIREMENTS.md", GSD_REQUIREMENTS),
        ("**/*.md", PROSE),
    ],
    ..DEFAULTS
};
