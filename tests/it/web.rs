//! `open` as any client of its port meets it. `tests/browser/` has the tests of the page itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::harness::*;

pub struct Server {
    child: Child,
    /// `127.0.0.1:PORT`.
    host: String,
    token: String,
    change: String,
}

impl Server {
    pub fn start(repo: &Repo, args: &str) -> Server {
        let mut command = repo.command(BINARY);
        command.arg("open").args(args.split_whitespace());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let address = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let mut parts = address.strip_prefix("http://").unwrap().split('/').map(str::to_owned);
        let (host, token) = (parts.next().unwrap(), parts.next().unwrap());
        let range =
            args.split_once("--pr").map(|(_, number)| format!("--pr{number}")).unwrap_or_default();
        let change = repo.json(&format!("show {range}"))["change_id"].as_str().unwrap().to_owned();
        Server { child, host, token, change }
    }

    /// The status, and the whole response.
    fn send(&self, request: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = Vec::new();
        stream.read_to_end(&mut response).unwrap();
        let response = String::from_utf8_lossy(&response).into_owned();
        (response[9..12].parse().unwrap(), response)
    }

    /// `address` is what follows the token.
    fn ask(&self, method: &str, address: &str, headers: &str, body: &str) -> (u16, String) {
        let Server { host, token, change, .. } = self;
        let and = if address.contains('?') { '&' } else { '?' };
        self.send(&format!(
            "{method} /{token}/{address}{and}change={change} HTTP/1.1\r\nHost: {host}\r\n{headers}\
            Content-Length: {}\r\n\r\n{body}",
            body.len()
        ))
    }

    pub fn get(&self, address: &str) -> (u16, String) {
        self.ask("GET", address, "", "")
    }

    pub fn post(&self, address: &str, body: Value) -> (u16, String) {
        self.ask("POST", address, "", &body.to_string())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

const APPROVAL: &str = r#"{"decision": "approve"}"#;

/// A change whose every kind of account has the word `PLANTED`.
fn planted() -> Repo {
    let repo = Repo::empty();
    repo.beads(&[bead("shop-1")]).write("pay/card.py", lines("card", 9)).commit("Start");
    repo.git("switch -qc shop-1-work");
    let comments = json!([{ "author": "ada", "text": "PLANTED comment" }]);
    repo.beads(&[with(bead("shop-1"), json!({ "notes": "PLANTED notes", "comments": comments }))]);
    repo.write("pay/card.py", lines("card", 10)).write("a.py", "new\n");
    repo.commit("PLANTED subject\n\nPLANTED body");
    repo
}

#[test]
fn only_the_printed_address_is_answered() {
    let repo = planted();
    let server = Server::start(&repo, "--no-browser --reviewer sue");
    let (host, token) = (&server.host, &server.token);
    assert!(host.starts_with("127.0.0.1:"));
    let (status, page) = server.get("");
    assert!(status == 200 && page.contains("Content-Security-Policy: default-src 'none';"));

    let wrong = "0".repeat(token.len());
    for target in ["/".to_owned(), "/style.css".to_owned(), format!("/{wrong}/"), "//".to_owned()] {
        let (status, response) =
            server.send(&format!("GET {target} HTTP/1.1\r\nHost: {host}\r\n\r\n"));
        assert!(status == 403 && !response.contains(token), "{target}");
    }
    for host in ["Host: example.com\r\n", "Host: 127.0.0.1\r\n", ""] {
        assert_eq!(server.send(&format!("GET /{token}/ HTTP/1.1\r\n{host}\r\n")).0, 403, "{host}");
    }
    for origin in ["https://example.com", "http://127.0.0.1:1", "null"] {
        assert_eq!(
            server.ask("POST", "verdict", &format!("Origin: {origin}\r\n"), APPROVAL).0,
            403
        );
    }
    assert_eq!(server.ask("GET", "verdict", "", APPROVAL).0, 404);
    assert_eq!(server.ask("PUT", "verdict", "", APPROVAL).0, 405);
    assert_eq!(server.ask("POST", "verdict", "", &" ".repeat(2 << 20)).0, 413);
    assert_eq!(server.ask("GET", "", &format!("Long: {}\r\n", "a".repeat(1 << 17)), "").0, 431);
    assert_eq!(server.ask("POST", "verdict", "", "{").0, 422);
    assert_eq!(server.send("nonsense\r\n\r\n").0, 400);
    assert!(repo.records().is_empty());

    assert_eq!(
        server.ask("POST", "verdict", &format!("Origin: http://{host}\r\n"), APPROVAL).0,
        200
    );
    repo.is("passed");
}

#[test]
fn no_address_gives_the_account_or_a_file_on_disk() {
    let repo = planted();
    std::fs::write(repo.outside("secret.png"), "PLANTED on disk").unwrap();
    repo.write(".git/info/exclude", "ignored.png").write("ignored.png", "PLANTED and ignored");
    repo.sh("ln -s ../secret.png link.png").exits(0);
    repo.commit("PLANTED link");
    let server = Server::start(&repo, "--no-browser --reviewer sue");

    let pages =
        ["", "queue", "news", "tree", "context", "gate", "finish", "files", "search?words=PLANTE"];
    for address in pages {
        let (status, response) = server.get(address);
        assert!(status == 200 && !response.contains("PLANTED"), "{address}: {response}");
    }
    let outside = repo.outside("secret.png").display().to_string();
    for path in [EXPORT, "../secret.png", &outside, "ignored.png", "link.png", ".git/HEAD", "pay"] {
        for part in ["file", "body", "rendered", "rows", "picture", "colours"] {
            for side in ["", "&base", "&old"] {
                let (status, response) = server.get(&format!("{part}?path={path}&rows=0-1{side}"));
                assert!(!response.contains("PLANTED"), "{part} {path}");
                assert!(status != 200 || path == "link.png", "{part} {path}");
            }
        }
    }
    for range in ["from=7&to=2", "from=99&to=999&unfold=bottom", "to=0&unfold=top"] {
        assert_eq!(server.get(&format!("rows?path=pay/card.py&{range}")).0, 200, "{range}");
    }

    assert_eq!(server.ask("POST", "verdict", "", APPROVAL).0, 200);
    let page = server.get("").1;
    for part in ["comment", "notes", "subject", "body"] {
        assert!(page.contains(&format!("PLANTED {part}")), "{part}");
    }
}

#[test]
fn a_verdict_is_published_and_a_failure_to_publish_loses_nothing() {
    let repo = planted();
    repo.publish();
    let server = Server::start(&repo, "--no-browser --reviewer sue");
    let remote = repo.git("remote get-url origin");
    repo.git("remote set-url origin ../nowhere");
    assert_eq!(server.post("verdict", json!({ "decision": "approve", "publish": true })).0, 200);
    assert!(server.get("").1.contains("recorded here, and is not published"));
    repo.is("passed").git(&format!("remote set-url origin {remote}"));
    assert_eq!(server.post("publish", json!({})).0, 200);
    assert!(repo.git("ls-remote origin").contains(NOTES));
}

#[test]
fn an_owner_passes_their_own_files_and_no_look_alike() {
    let repo = Repo::empty();
    repo.write("CODEOWNERS", "* sue@example.com\na.py tom@example.com\n");
    repo.commit("Start").git("switch -qc work");
    repo.write("[a].py", "hers\n").write("a.py", "his\n").commit("Work");
    let sue = Server::start(&repo, "--no-browser --reviewer sue@example.com");
    assert!(sue.get("finish").1.contains("Only about the 1 file that I own"));
    assert_eq!(sue.post("verdict", json!({ "decision": "approve", "own_files": true })).0, 200);
    assert_eq!(column(&repo.json("status")["uncovered"], "path"), ["a.py"]);
    assert!(sue.get("gate").1.contains("(for a.py)"));

    let tom = Server::start(&repo, "--no-browser --reviewer tom@example.com -- a.py");
    assert!(!tom.get("").1.contains("%5Ba%5D.py"));
    assert_eq!(tom.ask("POST", "verdict", "", APPROVAL).0, 200);
    repo.is("passed");
}

#[test]
fn the_first_look_at_a_very_large_change_has_no_account_and_records_nothing() {
    let repo = planted();
    for number in 0..500 {
        repo.write(format!("z/{number}.md"), format!("Page {number}\n"));
    }
    repo.commit("PLANTED pages");
    let server = Server::start(&repo, "--no-browser");
    let (first, whole) = (server.get("").1, server.get("").1);
    assert!(first.contains("card line 10") && first.contains("http-equiv=\"refresh\""));
    assert!(!first.contains("PLANTED") && !first.contains("<script"));
    assert!(whole.contains("502 files") && whole.contains(&server.change));
}

#[test]
fn a_verdict_is_signed_where_the_project_asks() {
    let repo = crate::gate::signed::with_signers("");
    let server = Server::start(repo.with_key("sue"), "--no-browser");
    assert_eq!(server.ask("POST", "verdict", "", APPROVAL).0, 200);
    repo.run("status --require").exits(0).says("passed by sue");
}

#[test]
fn ctrl_c_ends_it_well() {
    let repo = planted();
    let mut server = Server::start(&repo, "--no-browser");
    assert_eq!(server.get("").0, 200);
    repo.sh(&format!("kill -INT {}", server.child.id())).exits(0);
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
    assert!(TcpStream::connect(&server.host).is_err());
}

#[test]
fn a_damaged_draft_is_named_and_kept() {
    let repo = planted();
    let server = Server::start(&repo, "--no-browser");
    let mark = json!({ "key": "a.py", "on": true });
    assert_eq!(server.post("read", mark.clone()).0, 200);
    let draft = repo.sh("ls .git/review-brief/page/*.json").out;
    repo.write(draft.trim(), "{\"notes\": half");
    assert!(server.get("").1.contains("is damaged"));
    assert_eq!(server.post("read", mark).0, 422);
    assert_eq!(repo.read(draft.trim()), "{\"notes\": half");
}

#[test]
fn the_browser_is_given_the_address_and_a_wrong_argument_starts_none() {
    let repo = planted();
    repo.script("../browser", "#!/bin/sh\necho \"$1\" > ../new && mv ../new ../opened");
    let repo = repo.with_env("BROWSER", repo.outside("browser"));
    repo.run("open --head nonsense").exits(2).says("names no commit");
    assert!(!repo.outside("opened").exists());
    let server = Server::start(&repo, "");
    eventually(|| repo.outside("opened").exists());
    assert_eq!(repo.read("../opened"), format!("http://{}/{}/\n", server.host, server.token));
    let port = server.host.rsplit(':').next().unwrap();
    repo.run(&format!("open --port {port}")).exits(2).says("choose another with --port");
}
