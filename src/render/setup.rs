//! What the commands that set things up have to say, as text.

use super::View;
use super::page::{BAD, GOOD, PLAIN, Page, STRONG};
use crate::hooks::{Diagnosis, Installed};
use crate::ledger::Synced;

impl View for Installed {
    const SCHEMA: &'static str = "init";

    fn write(&self, page: &mut Page) {
        page.row(&[(STRONG, if self.changes.is_empty() { "Nothing to change." } else { "Done:" })]);
        self.changes.iter().for_each(|change| page.line(change));
        for (manager, snippet) in self
            .manager
            .iter()
            .flat_map(|manager| self.snippets.iter().map(move |snippet| (manager, snippet)))
        {
            page.heading(
                &format!("Add to {}", snippet.file),
                format_args!("{}, since {} owns the hooks", snippet.place, manager.name()),
            );
            // At the margin, to be copied as it stands.
            snippet.text.lines().for_each(|line| page.row(&[(PLAIN, line)]));
        }
    }
}

impl View for Diagnosis {
    const SCHEMA: &'static str = "doctor";

    fn write(&self, page: &mut Page) {
        for check in &self.checks {
            let (style, word) = if check.ok { (GOOD, "ok") } else { (BAD, "PROBLEM") };
            page.labelled(style, &format!("{word:8}{:13}", check.name), &check.detail);
        }
    }
}

impl View for Synced {
    const SCHEMA: &'static str = "sync";

    fn write(&self, page: &mut Page) {
        let done = match (self.fetched, self.pushed) {
            (true, true) => "fetched their records, and published ours",
            (true, false) => "fetched their records",
            (false, true) => "published our records",
            (false, false) => "nothing new",
        };
        page.labelled(
            STRONG,
            &format!("{}:", self.remote),
            format_args!(
                "{done}{}",
                if self.unpublished { "; some of ours are unpublished" } else { "" }
            ),
        );
    }
}
