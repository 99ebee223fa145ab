//! The histories in which each branch is a pull request, and people also review on its page.
//!
//! GitHub is a folder of answers and a script in place of `gh`. It goes by the history's clock, so
//! its reviews come before every record in the ledger, and close none of their findings.

use serde_json::{Value, json};

use crate::oracle::Who;
use crate::repos::{AUTHOR, REVIEWERS, Repos};
use crate::team::{Step, Team};

/// Prints the file `github/NUMBER-LIST`, or a branch's pushes.
const GH: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
case $2 in
graphql) asked=$(cat) ;;
*) asked=$* && exec cat "${asked##*refs/heads/}-pushes" ;;
esac
number=${asked##*\"number\":} && number=${number%%[!0-9]*}
case $asked in
*" reviews("*) cat "$number-reviews" ;;
*" timelineItems("*) cat "$number-timelineItems" ;;
*" commits("*) cat commits ;;
*) cat "$number-request" ;;
esac"#;

pub struct Pull {
    number: usize,
    head: String,
    reviews: Vec<Value>,
    force_pushes: Vec<Value>,
    /// Newest first.
    pushes: Vec<Value>,
}

pub fn install(repos: &mut Repos) {
    repos.note("mkdir github\nexport GH_REPO=shop/shop PATH=$PWD/github:$PATH");
    repos.write_program("github/gh", GH);
    let by_ann =
        json!({"commit": {"author": {"email": "ann@example.com", "user": {"login": "annie"}}}});
    write_list(repos, "commits", "commits", &[by_ann]);
}

fn write_answer(repos: &mut Repos, file: &str, fields: Value) {
    let answer = json!({"data": {"repository": {"pullRequest": fields}}});
    repos.write(&format!("../github/{file}"), &[answer.to_string()]);
}

fn write_list(repos: &mut Repos, file: &str, name: &str, nodes: &[Value]) {
    write_answer(repos, file, json!({name: {"nodes": nodes, "pageInfo": {"hasNextPage": false}}}));
}

impl Team {
    /// Pushes the branch to its pull request, which is opened if need be, and returns its number.
    pub fn update_pull_request(&mut self) -> String {
        let (branch, time) = (self.branch(), self.repos.time(0));
        let (head, moves_approvals) = (self.repos.tip(&branch), self.chance(50));
        let pull = self.pulls.entry(branch.clone()).or_insert_with(|| {
            self.pulls_opened += 1;
            let number = self.pulls_opened;
            Pull {
                number,
                head: String::new(),
                reviews: vec![],
                force_pushes: vec![],
                pushes: vec![],
            }
        });
        if pull.head != head {
            let lost = format!("{head}..{}", pull.head);
            if !pull.head.is_empty() && !self.repos.query_once(&["rev-list", &lost]).is_empty() {
                let kind = "HeadRefForcePushedEvent";
                pull.force_pushes.push(
                    json!({"__typename": kind, "createdAt": time, "afterCommit": {"oid": head}}),
                );
                for review in pull
                    .reviews
                    .iter_mut()
                    .filter(|it| moves_approvals && it["state"] == "APPROVED")
                {
                    review["commit"]["oid"] = json!(head);
                    self.tally.count("on GitHub: an approval was moved".into());
                }
            }
            pull.pushes.insert(0, json!({"timestamp": time, "after": head}));
            self.repos.git(
                AUTHOR,
                &["push", "-qf", "origin", &format!("{head}:refs/pull/{}/head", pull.number)],
            );
            pull.head = head;
            self.show_on_github(&branch, None);
        }
        self.pulls[&branch].number.to_string()
    }

    /// Somebody presses Approve: a person, an app, a reader, or Ann under her other login.
    pub fn approve(&mut self) -> Step {
        let (login, who) = match self.rng.u8(..100) {
            0..45 => ("sue", Some(Who::Person("sue"))),
            45..70 => ("bob", Some(Who::Person("bob"))),
            70..84 => ("app", Some(Who::Agent)),
            84..92 => ("annie", Some(Who::Author)),
            _ => ("reader", None),
        };
        self.review_on_github(login, "APPROVED");
        if let Some(who) = who {
            self.oracle.approve(who, &self.range);
        }
        Ok(())
    }

    pub fn request_changes(&mut self) -> Step {
        let login = self.rng.choice(["sue", "bob"]).unwrap();
        self.review_on_github(login, "CHANGES_REQUESTED");
        self.oracle.request_changes(Who::Person(login), &self.range.branch);
        Ok(())
    }

    /// Dismisses a person's last review.
    pub fn dismiss(&mut self) -> Step {
        let (branch, login) = (self.branch(), self.rng.choice(["sue", "bob"]).unwrap());
        let reviews = &mut self.pulls.get_mut(&branch).unwrap().reviews;
        if let Some(review) = reviews.iter_mut().rfind(|it| it["author"]["login"] == login) {
            review["state"] = json!("DISMISSED");
            self.tally.count("on GitHub: DISMISSED".into());
            self.oracle.withdraw(Who::Person(login), &branch);
            self.show_on_github(&branch, None);
        }
        Ok(())
    }

    /// The branch has landed on `base`, and the trunk's job records its reviews.
    pub fn record_merge(&mut self, branch: &str, base: &str) -> Step {
        self.show_on_github(branch, Some(base));
        let number = self.pulls.remove(branch).unwrap().number.to_string();
        self.run(REVIEWERS, &["gate", "--record", "--pr", &number], "", &[0, 3])?;
        self.oracle.keep_approvals(branch);
        self.tally.count("on GitHub: merged".into());
        self.sync(AUTHOR)
    }

    fn review_on_github(&mut self, login: &str, state: &str) {
        let (branch, time) = (self.branch(), self.repos.time(1));
        let pull = self.pulls.get_mut(&branch).unwrap();
        pull.reviews.push(json!({
            "fullDatabaseId": pull.reviews.len().to_string(), "state": state, "submittedAt": time,
            "author": {"__typename": if login == "app" { "Bot" } else { "User" }, "login": login},
            "authorCanPushToRepository": login != "reader", "viewerDidAuthor": false,
            "commit": {"oid": pull.head}, "body": "", "comments": {"totalCount": 0, "nodes": []},
        }));
        self.tally.count(format!("on GitHub: {state} by {login}"));
        self.show_on_github(&branch, None);
    }

    /// Writes all that `gh` says of the branch's pull request.
    fn show_on_github(&mut self, branch: &str, merged_on: Option<&str>) {
        let (Pull { number, head, reviews, force_pushes, pushes }, repos) =
            (&self.pulls[branch], &mut self.repos);
        let request = json!({
            "number": number, "closed": merged_on.is_some(), "merged": merged_on.is_some(),
            "headRefOid": head, "headRefName": branch, "headRepository": {"nameWithOwner": "shop/shop"},
            "isCrossRepository": false, "baseRefName": "main",
            "baseRefOid": merged_on.map_or(repos.tip("main"), Into::into),
            "viewerDidAuthor": false, "author": null, "assignees": {"totalCount": 0, "nodes": []},
            "repository": {"nameWithOwner": "shop/shop", "defaultBranchRef": {"name": "main"}},
        });
        write_answer(repos, &format!("{number}-request"), request);
        write_list(repos, &format!("{number}-reviews"), "reviews", reviews);
        write_list(repos, &format!("{number}-timelineItems"), "timelineItems", force_pushes);
        repos.write(&format!("../github/{branch}-pushes"), &[json!(pushes).to_string()]);
    }
}
