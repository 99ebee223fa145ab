//! The demo's repository: a shop that rounds its totals. Its people are characters.

use std::path::Path;

use serde_json::json;

use crate::git::Git;
use crate::support::disk;
use crate::support::error::Result;

const SETTINGS: &str = r#"[[node]]
id = "billing"
sources = ["src/billing/"]
docs = ["docs/billing.md"]
"#;

const DOCUMENT: &str = "# Billing

Amounts are rounded to the cent once, at the end. A full refund returns exactly what was charged.
";

const SCENARIOS: &str = "Feature: Rounding

  @bead:shop-a1b
  Scenario: A full refund matches the charge
    Given a sale of 10.125
    When it is refunded in full
    Then the refund equals the charge
";

const TOTALS: &str = r#"from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")


def total(prices):
    return sum(prices).quantize(CENT, ROUND_HALF_UP)
"#;

const CHECKOUT: &str = "from .totals import total


def charge(card, prices):
    card.debit(total(prices))
";

/// The defect: the change leaves this file alone, and it rounds in the old way.
const REFUNDS: &str = "from decimal import ROUND_HALF_UP

from .totals import CENT


def refund(card, prices):
    card.credit(sum(prices).quantize(CENT, ROUND_HALF_UP))
";

const COMMENT: &str = "Done: billing now rounds half-even. I left one old constant in the refund path; it is only cosmetic.";

pub fn build(folder: &Path, now: jiff::Timestamp) -> Result<()> {
    let git = |args: &[&str]| {
        Git::isolated(folder, ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"])
            .args(args)
            .env("GIT_AUTHOR_NAME", "Ada")
            .env("GIT_AUTHOR_EMAIL", "ada@example.com")
            .run()
    };
    let commit = |files: &[(&str, &str)], message: &str| {
        files.iter().try_for_each(|(path, content)| {
            disk::replace(&folder.join(path), content.as_bytes(), 0o666)
        })?;
        git(&["add", "--all"]).and_then(|_| git(&["commit", "--quiet", "--message", message]))
    };
    let mut bead = json!({
        "id": "shop-a1b",
        "title": "Round totals half-even",
        "description": "Rounding half up overcharges by a little on every tie.\nrefs: billing",
        "acceptance_criteria": "- A total of 10.125 is charged as 10.12\n- A full refund equals the charge",
        "status": "open",
        "assignee": "Ada",
    });
    git(&["init", "--quiet", "--initial-branch=main"])?;
    let unrounded = |code: &str| code.replace(".quantize(CENT, ROUND_HALF_UP)", "");
    let start = [
        (".review-brief.toml", SETTINGS),
        (".beads/issues.jsonl", &format!("{bead}\n")),
        ("docs/billing.md", DOCUMENT),
        ("src/billing/checkout.py", CHECKOUT),
        ("src/billing/refunds.py", &unrounded(REFUNDS)),
        ("src/billing/totals.py", &unrounded(TOTALS)),
        ("tests/acceptance/features/rounding.feature", SCENARIOS),
    ];
    commit(&start, "Start the shop")?;
    commit(
        &[("src/billing/refunds.py", REFUNDS), ("src/billing/totals.py", TOTALS)],
        "Round to the cent",
    )?;

    git(&["switch", "--quiet", "--create", "shop-a1b-rounding"])?;
    bead["comments"] =
        json!([{ "author": "Ada", "created_at": format!("{:.0}", now), "text": COMMENT }]);
    let totals = TOTALS.replace("ROUND_HALF_UP", "ROUND_HALF_EVEN");
    let work = [(".beads/issues.jsonl", &*format!("{bead}\n")), ("src/billing/totals.py", &totals)];
    commit(
        &work,
        "Round totals half-even (shop-a1b)\n\nA one-line change; refunds are not affected.",
    )?;
    git(&["config", "user.name", "Grace"])
        .and_then(|_| git(&["config", "user.email", "grace@example.com"]))
        .map(drop)
}
