//! Pull requests, against a mock of GitHub. Each case runs with a script in place of `gh`, and as an
//! opt-in with the real one, when all that was asked and answered is also held against GitHub's schemas.

/// Makes two tests of each function that takes a [`Hub`] with these settings.
macro_rules! with_either_gh {
    ($settings:expr; $($case:ident),* $(,)?) => {$(
        mod $case {
            use super::*;

            #[test]
            fn stand_in() {
                $case(&Hub::new(Gh::StandIn, $settings));
            }

            #[test]
            #[ignore = "needs gh, node and GitHub's schemas"]
            fn real_gh() {
                let hub = Hub::new(Gh::Real, $settings);
                $case(&hub);
                gh::check_against_schemas(&hub.author, &hub.mock().exchanges).exits(0);
            }
        }
    )*};
}

mod approvals;
pub mod gh;
pub mod mock;
mod pull_requests;

use std::cell::Cell;
use std::sync::{Arc, Mutex, MutexGuard};

use gh::Gh;
use mock::{Mock, Pull, actor, nodes};

use crate::harness::*;

const TOTAL: &str = "src/total.py";

/// A project on GitHub, and its author's clone, in which the branch `vat` has one commit.
struct Hub {
    author: Repo,
    mock: Arc<Mutex<Mock>>,
    jobs: Cell<usize>,
}

impl Hub {
    fn new(gh: Gh, settings: &str) -> Hub {
        let mock = Arc::default();
        let author = gh.connect(&Repo::empty(), &mock).with_env("GH_TOKEN", "ann");
        author.write(SETTINGS, settings).write(TOTAL, lines("total", 40));
        author.write(".github/workflows/review-brief.yml", "on: pull_request\n");
        author.commit("Start").publish().git("switch -qc vat");
        author.edit(TOTAL, "total line 10\n", "rounded 10\n").commit("Round");
        Hub { author, mock, jobs: Cell::new(0) }
    }

    fn mock(&self) -> MutexGuard<'_, Mock> {
        self.mock.lock().unwrap()
    }

    fn id(&self, revision: &str) -> String {
        self.author.git(&format!("rev-parse {revision}"))
    }

    fn open(&self) -> &Hub {
        self.open_from("shop/shop", "main")
    }

    /// Opens the next pull request, for the author's branch.
    fn open_from(&self, repository: &'static str, target: &str) -> &Hub {
        self.mock().pulls.push(Pull {
            author: "ann".to_owned(),
            repository: Some(repository),
            branch: self.author.git("branch --show-current"),
            target: target.to_owned(),
            ..Pull::default()
        });
        self.push()
    }

    /// Pushes to the last pull request. A fork's branch is not in the project's repository.
    fn push(&self) -> &Hub {
        let (mut mock, head) = (self.mock(), self.id("HEAD"));
        let (time, number) = (mock.now(), mock.pulls.len());
        mock.runs.push((head.clone(), vec!["completed"]));
        let pull = mock.pulls.last_mut().unwrap();
        let branch = if pull.repository == Some("shop/shop") { "HEAD" } else { "" };
        self.author.git(&format!("push -qf origin HEAD:refs/pull/{number}/head {branch}"));
        let is_old_one_kept = format!("git merge-base --is-ancestor {} HEAD", pull.head);
        if !pull.head.is_empty() && self.author.sh(&is_old_one_kept).code != 0 {
            let kind = "HeadRefForcePushedEvent";
            pull.events.push(
                json!({ "__typename": kind, "createdAt": time, "afterCommit": { "oid": head } }),
            );
        }
        pull.pushes.push(json!({ "timestamp": time, "after": head }));
        (pull.head, pull.base) = (head, self.id(&pull.target));
        self
    }

    /// The author adds a line to `path`, and pushes.
    fn add_to(&self, path: &str) -> &Hub {
        self.author.sh(&format!("echo more >> {path}")).exits(0);
        self.author.commit("More");
        self.push()
    }

    /// A review of the last pull request, on its page.
    fn review(&self, by: &str, state: &str) -> &Hub {
        self.review_with(by, state, json!({}))
    }

    fn review_with(&self, by: &str, state: &str, more: Value) -> &Hub {
        let mut mock = self.mock();
        let number = mock.pulls.len();
        mock.review(number, by, state, more);
        self
    }

    /// A colleague's clone. Git knows them by another name than their login.
    fn clone_of(&self, login: &str) -> Repo {
        let clone = self.author.clone_as(login, "").with_env("GH_TOKEN", login);
        clone.git(&format!("config user.name 'Dr {login}'"));
        clone.git(&format!("config user.email {login}@example.com"));
        clone
    }

    /// A job's shallow clone.
    fn job(&self, event: &str, payload: Value) -> Repo {
        let name = format!("job-{}", self.jobs.replace(self.jobs.get() + 1));
        let job = self.author.clone_as(&name, "--depth 1");
        job.write(".git/event.json", payload.to_string())
            .with_env("GH_TOKEN", "job")
            .with_env("GITHUB_ACTIONS", "true")
            .with_env("GITHUB_EVENT_NAME", event)
            .with_env("GITHUB_EVENT_PATH", job.dir.join(".git/event.json"))
    }

    fn request_job(&self, event: &str) -> Repo {
        let payload = {
            let mock = self.mock();
            let pull = mock.pulls.last().unwrap();
            json!({ "pull_request": {
                "number": mock.pulls.len(),
                "head": { "sha": pull.head, "ref": pull.branch, "repo": { "full_name": pull.repository } },
                "base": { "ref": pull.target, "repo": { "full_name": "shop/shop" } },
            } })
        };
        self.job(event, payload)
    }

    /// The check of the last pull request has this state.
    #[track_caller]
    fn is(&self, state: &str) -> Ran {
        let ran = self.request_job("pull_request").run("gate --json");
        assert_eq!(ran.json()["state"], state, "{}", ran.all());
        ran.exits(if state == "passed" { 0 } else { 3 })
    }
}

#[test]
#[ignore = "needs node and GitHub's schemas"]
fn what_does_not_fit_the_schemas_fails_a_real_gh_test() {
    let query = |field: &str| format!("{{ viewer {{ {field} }} }}");
    let graphql = |field: &str, viewer: Value| json!({ "path": "graphql", "input": { "query": query(field) }, "answer": { "data": { "viewer": viewer } } });
    let activity = |entry: Value| json!({ "method": "GET", "path": "repos/a/b/activity", "status": 200, "answer": [entry] });
    let check = |exchange: Value| gh::check_against_schemas(&Repo::folder(), &[exchange]);
    check(graphql("login", json!({ "login": "ann" }))).exits(0);
    check(graphql("nickname", json!({ "nickname": "ann" }))).exits(1).says("Cannot query field");
    check(graphql("login", json!({ "login": null }))).exits(1).says("non-nullable");
    check(activity(json!({ "after": 1 }))).exits(1).says("must be string");
    check(activity(json!({ "afterwards": "1" }))).exits(1).says("additional properties");
}
