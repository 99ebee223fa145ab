//! The `[people]` table: the other names of a person, and the members of a team.
//!
//! ```toml
//! "@lena" = ["lena@example.com", "Lena Fischer"]
//! "@shop/pay" = ["@lena", "bob"]
//! ```

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::git::Identity;
use crate::support::lists::one_or_many;

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct People(BTreeMap<String, Names>);

#[derive(Clone, PartialEq, Deserialize)]
#[serde(transparent)]
struct Names(#[serde(deserialize_with = "one_or_many")] Vec<String>);

impl People {
    /// Whether the two are one person, by their own names or by an entry that has both.
    pub fn are_one(&self, one: &Identity, other: &Identity) -> bool {
        let has_both = |(key, Names(names)): (&String, &Names)| {
            let has = |who| names.iter().chain([key]).any(|name| answers_to(who, name));
            !self.is_team(key) && has(one) && has(other)
        };
        one == other || one.is(other) || self.0.iter().any(has_both)
    }

    /// Whether `who` is the person, or is in the team, that `owner` names.
    pub fn includes(&self, owner: &str, who: &Identity) -> bool {
        let (mut pending, mut seen) = (vec![owner], BTreeSet::new());
        while let Some(name) = pending.pop() {
            let is_other_name = !name.starts_with('@') && self.are_one(&Identity::parse(name), who);
            if is_other_name || answers_to(who, name) {
                return true;
            }
            if seen.insert(name) {
                pending.extend(self.listed_under(name).iter().map(|member| member.trim()));
            }
        }
        false
    }

    /// GitLab's groups look like logins. What tells them apart is that they list logins.
    pub fn is_team(&self, name: &str) -> bool {
        has_a_teams_form(name) || self.listed_under(name).iter().any(|it| it.starts_with('@'))
    }

    /// Whether `owner` looks like this person's login, though nothing says that it is.
    pub fn may_have_missed(&self, owner: &str, who: &Identity) -> bool {
        let openings = [who.name.split(' ').next(), who.mail.split('@').next()];
        !self.includes(owner, who)
            && openings.into_iter().flatten().any(|it| it.eq_ignore_ascii_case(login(owner)))
    }

    /// Whether `owner` is a team that nobody is known to be in.
    pub fn is_empty_team(&self, owner: &str) -> bool {
        has_a_teams_form(owner) && self.listed_under(owner).is_empty()
    }

    fn listed_under(&self, name: &str) -> &[String] {
        let entry = self.0.iter().find(|(key, _)| login(key).eq_ignore_ascii_case(login(name)));
        entry.map_or(&[], |(_, Names(names))| names)
    }
}

/// `@shop/pay`, or one of GitLab's roles, such as `@@maintainer`.
fn has_a_teams_form(name: &str) -> bool {
    name.contains('/') || name.starts_with("@@")
}

fn login(name: &str) -> &str {
    name.strip_prefix('@').unwrap_or(name)
}

/// GitHub's private addresses, such as `123+lena@users.noreply.github.com`, hold the login.
fn answers_to(who: &Identity, name: &str) -> bool {
    let private = who.mail.strip_suffix("@users.noreply.github.com");
    let logins = [Some(login(&who.name)), private.and_then(|it| it.rsplit('+').next())];
    !has_a_teams_form(name)
        && (who.is(&Identity::parse(login(name)))
            || logins.into_iter().flatten().any(|it| it.eq_ignore_ascii_case(login(name))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn people() -> People {
        let table = r#"
            "@lena" = ["lena@example.com", "Lena Fischer"]
            "@shop/pay" = ["@lena", "bob", "@shop/all"]
            "@shop/all" = "@shop/pay"
            "@group" = ["@lena", "@sue"]
        "#;
        crate::support::toml_file::parse(table, "the table").unwrap_or_default()
    }

    #[test]
    fn an_owner_is_a_login_a_reviewer_or_whoever_is_listed() {
        for (owner, who, is_included) in [
            ("@lena", "lena", true),
            ("@Lena", "@LENA", true),
            ("@lena", "L. F. <LENA@example.com>", true),
            ("@lena", "L <7+lena@users.noreply.github.com>", true),
            ("@lena", "L <lena@elsewhere.example>", false),
            ("@lena", "sue", false),
            ("lena@example.com", "lena", true),
            ("@shop/pay", "Lena Fischer", true),
            ("@shop/all", "bob", true),
            ("@shop/pay", "shop/pay", false),
            ("@shop/pay", "sue", false),
            ("@group", "sue", true),
        ] {
            assert_eq!(
                people().includes(owner, &Identity::parse(who)),
                is_included,
                "{owner} {who}"
            );
        }
    }

    #[test]
    fn a_person_is_one_and_a_team_is_not() {
        let are_one = |a, b| people().are_one(&Identity::parse(a), &Identity::parse(b));
        assert!(are_one("lena", "Lena Fischer") && are_one("lena@example.com", "Lena Fischer"));
        assert!(!are_one("lena", "bob") && !are_one("lena", "sue"));
    }
}
