//! A GitHub with one repository, `shop/shop`. Its lists have two entries a page, so most need paging.

use crate::harness::*;

const PAGE: usize = 2;

#[derive(Default)]
pub struct Mock {
    pub pulls: Vec<Pull>,
    /// The gate's runs: each one's commit, and its status each time that it is asked after.
    pub runs: Vec<(String, Vec<&'static str>)>,
    /// The numbers of the runs that were repeated, from 1.
    pub reruns: Vec<usize>,
    /// A request whose path or body has these words gets this status and body.
    pub fault: Option<(&'static str, u16, String)>,
    /// Each request with its answer, for `schemas.js`.
    pub exchanges: Vec<Value>,
    minutes: i64,
}

#[derive(Default)]
pub struct Pull {
    pub author: String,
    pub assignees: Vec<&'static str>,
    pub repository: Option<&'static str>,
    pub branch: String,
    pub head: String,
    pub target: String,
    pub base: String,
    pub merged_as: Option<String>,
    pub reviews: Vec<Value>,
    /// The requests that made some of `reviews`.
    pub posted: Vec<Value>,
    pub events: Vec<Value>,
    pub pushes: Vec<Value>,
    pub commits: Vec<Value>,
    pub issues: Vec<Value>,
    pub comments: Vec<Value>,
}

pub struct Request {
    pub method: String,
    /// With its query, and no `/` in front.
    pub path: String,
    pub body: String,
    /// A token is its user's login.
    pub login: String,
}

pub struct Answer {
    pub status: u16,
    pub body: String,
    pub next_page: Option<String>,
}

pub fn actor(name: &str) -> Value {
    match name.strip_suffix("[bot]") {
        Some(login) => json!({ "__typename": "Bot", "login": login }),
        None if name == "ghost" => Value::Null,
        None => json!({ "__typename": "User", "login": name }),
    }
}

pub fn nodes(list: Value) -> Value {
    json!({ "totalCount": list.as_array().unwrap().len(), "nodes": list })
}

impl Mock {
    /// Later than any record of the test, and a minute later each time.
    pub fn now(&mut self) -> String {
        self.minutes += 1;
        let second = jiff::Timestamp::now().as_second() + 3600 + 60 * self.minutes;
        jiff::Timestamp::from_second(second).unwrap().to_string()
    }

    pub fn review(&mut self, number: usize, by: &str, state: &str, more: Value) {
        let (time, pull) = (self.now(), &mut self.pulls[number - 1]);
        let review = json!({
            "fullDatabaseId": (5_000_000_000 + 100 * number + pull.reviews.len()).to_string(),
            "state": state, "author": actor(by), "authorCanPushToRepository": by != "reader",
            "submittedAt": time, "commit": { "oid": pull.head }, "body": "", "comments": nodes(json!([])),
        });
        pull.reviews.push(with(review, more));
    }

    pub fn answer(&mut self, request: &Request) -> Answer {
        let Request { method, path, body, .. } = request;
        let is_hit = |(words, ..): &&(&str, _, _)| path.contains(words) || body.contains(words);
        if let Some((_, status, body)) = self.fault.as_ref().filter(is_hit) {
            return Answer { status: *status, body: body.clone(), next_page: None };
        }
        let (input, mut next_page) = (serde_json::from_str(body).unwrap_or(Value::Null), None);
        let (status, answer) = match path.as_str() {
            "graphql" => (200, self.graphql(&input, &request.login)),
            _ => self.rest(request, &input, &mut next_page),
        };
        self.exchanges.push(
            json!({ "method": method, "path": path, "input": input, "status": status, "answer": answer }),
        );
        Answer { status, body: answer.to_string(), next_page }
    }

    fn graphql(&self, input: &Value, login: &str) -> Value {
        let (query, variables) = (input["query"].as_str().unwrap(), &input["variables"]);
        assert_eq!((&variables["owner"], &variables["name"]), (&json!("shop"), &json!("shop")));
        let number = variables["number"].as_u64().unwrap() as usize;
        let Some(pull) = self.pulls.get(number - 1) else {
            let message =
                format!("Could not resolve to a PullRequest with the number of {number}.");
            let errors = json!([{ "type": "NOT_FOUND", "message": message }]);
            return json!({ "data": { "repository": { "pullRequest": null } }, "errors": errors });
        };
        let as_seen = |review: &Value| {
            with(review.clone(), json!({ "viewerDidAuthor": review["author"] == actor(login) }))
        };
        let lists = [
            ("closingIssuesReferences", &pull.issues),
            ("reviews", &pull.reviews.iter().map(as_seen).collect()),
            ("timelineItems", &pull.events),
            ("commits", &pull.commits),
            ("comments", &pull.comments),
        ];
        let is_asked =
            |(name, _): &&(&str, _)| query.contains(&format!("{name}(first: 100, after:"));
        let found = if let Some((name, list)) = lists.iter().find(is_asked) {
            let start = variables["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
            let end = list.len().min(start + PAGE);
            let page = json!({ "hasNextPage": end < list.len(), "endCursor": end.to_string() });
            json!({ *name: { "nodes": list[start..end], "pageInfo": page } })
        } else if query.contains("title") {
            json!({ "title": "ACCOUNT in the title", "body": "ACCOUNT in the description" })
        } else {
            json!({
                "number": number, "closed": pull.merged_as.is_some(), "merged": pull.merged_as.is_some(),
                "headRefOid": pull.head, "headRefName": pull.branch,
                "headRepository": pull.repository.map(|name| json!({ "nameWithOwner": name })),
                "isCrossRepository": pull.repository != Some("shop/shop"),
                "baseRefName": pull.target, "baseRefOid": pull.base,
                "viewerDidAuthor": pull.author == login, "author": actor(&pull.author),
                "assignees": nodes(pull.assignees.iter().map(|it| json!({ "login": it })).collect()),
                "repository": { "nameWithOwner": "shop/shop", "defaultBranchRef": { "name": "main" } },
            })
        };
        json!({ "data": { "repository": { "pullRequest": found } } })
    }

    fn rest(
        &mut self,
        request: &Request,
        input: &Value,
        next_page: &mut Option<String>,
    ) -> (u16, Value) {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let parameter = |name: &str| {
            let value =
                query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
            value.map(|value| value.replace("%2F", "/"))
        };
        let mut paged = |list: Vec<Value>| {
            let start = parameter("after").map_or(0, |cursor| cursor.parse().unwrap());
            let (end, first) = (list.len().min(start + PAGE), request.path.split("&after=").next());
            *next_page = (end < list.len()).then(|| format!("{}&after={end}", first.unwrap()));
            (200, json!(list[start..end]))
        };
        match (&*request.method, &path.split('/').collect::<Vec<_>>()[..]) {
            ("GET", ["repos", owner, "shop", "activity"]) => {
                let is_it = |pull: &&Pull| {
                    pull.repository == Some(&format!("{owner}/shop"))
                        && parameter("ref") == Some(format!("refs/heads/{}", pull.branch))
                };
                paged(self.pulls.iter().find(is_it).unwrap().pushes.iter().rev().cloned().collect())
            }
            ("GET", ["repos", "shop", "shop", "commits", commit, "pulls"]) => {
                let has_it = |(pull, _): &(&Pull, usize)| {
                    pull.merged_as.as_ref().unwrap_or(&pull.head) == commit
                };
                let listed = |(pull, number): (&Pull, usize)| {
                    let merged_at = pull.merged_as.as_ref().map(|_| "2026-01-01T00:00:00Z");
                    let state = if merged_at.is_some() { "closed" } else { "open" };
                    json!({ "number": number, "state": state, "merged_at": merged_at, "head": { "sha": pull.head } })
                };
                paged(self.pulls.iter().zip(1..).filter(has_it).map(listed).collect())
            }
            ("POST", ["repos", "shop", "shop", "pulls", number, "reviews"]) => {
                self.take_review(number.parse().unwrap(), &request.login, input)
            }
            (
                "GET",
                ["repos", "shop", "shop", "actions", "workflows", "review-brief.yml", "runs"],
            ) => {
                assert_eq!(parameter("event").as_deref(), Some("pull_request"));
                let place = self
                    .runs
                    .iter()
                    .rposition(|run| parameter("head_sha").as_ref() == Some(&run.0));
                let runs = Vec::from_iter(place.map(|place| {
                    let statuses = &mut self.runs[place].1;
                    let status = if statuses.len() > 1 { statuses.remove(0) } else { statuses[0] };
                    json!({ "id": place + 1, "status": status })
                }));
                (200, json!({ "total_count": runs.len(), "workflow_runs": runs }))
            }
            ("POST", ["repos", "shop", "shop", "actions", "runs", id, "rerun"]) => {
                self.reruns.push(id.parse().unwrap());
                (201, json!({}))
            }
            _ => (404, json!({ "message": "Not Found", "status": "404" })),
        }
    }

    fn take_review(&mut self, number: usize, login: &str, input: &Value) -> (u16, Value) {
        let state = match input["event"].as_str().unwrap() {
            "COMMENT" => "COMMENTED",
            _ if self.pulls[number - 1].author == login => {
                return (
                    422,
                    json!({ "message": "Unprocessable Entity", "documentation_url": "" }),
                );
            }
            "APPROVE" => "APPROVED",
            _ => "CHANGES_REQUESTED",
        };
        let comment = |it: &Value| json!({ "path": it["path"], "originalLine": it["line"], "body": it["body"] });
        let comments = nodes(input["comments"].as_array().unwrap().iter().map(comment).collect());
        self.review(number, login, state, json!({ "body": input["body"], "comments": comments }));
        self.pulls[number - 1].posted.push(input.clone());
        (200, json!({ "id": 1, "state": state }))
    }
}
