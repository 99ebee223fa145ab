//! The two ways from the binary to the mock: a script in place of `gh`, and the real `gh` over a
//! socket in the test's own folder.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::mock::{Answer, Mock, Request};
use crate::harness::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Gh {
    StandIn,
    Real,
}

/// It hands its arguments to the test through one pipe, and waits at the other.
const STAND_IN: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
printf '%s\n' "$GH_TOKEN" "$@" > args
cat > input
echo > asked
read code < answered
cat out
cat err >&2
exit "$code"
"#;

/// Where `.ci/install-tools` has put `gh` and GitHub's schemas.
fn tools() -> PathBuf {
    std::env::var_os("REVIEW_BRIEF_GITHUB")
        .expect("set REVIEW_BRIEF_GITHUB, as .ci/run does")
        .into()
}

impl Gh {
    /// `repo`, with a `gh` on its `PATH` that reaches nothing but `mock`.
    pub fn connect(self, repo: &Repo, mock: &Arc<Mutex<Mock>>) -> Repo {
        let (folder, mock) = (repo.outside("gh"), Arc::clone(mock));
        let programs = if self == Gh::Real { tools().join("gh/bin") } else { folder.clone() };
        let socket = folder.join("socket");
        repo.write(folder.join("config.yml"), format!("http_unix_socket: {}\n", socket.display()));
        if self == Gh::Real {
            assert!(programs.join("gh").exists(), "no gh in {}", programs.display());
            let listener = UnixListener::bind(socket).unwrap();
            std::thread::spawn(move || {
                listener.incoming().for_each(|it| serve(&it.unwrap(), &mock))
            });
        } else {
            repo.script(folder.join("gh"), STAND_IN)
                .sh("mkfifo ../gh/asked ../gh/answered")
                .exits(0);
            let folder = folder.clone();
            std::thread::spawn(move || {
                while std::fs::read(folder.join("asked")).is_ok() {
                    answer_the_stand_in(&folder, &mock);
                }
            });
        }
        let path = repo.sh("printf %s \"$PATH\"").out;
        repo.with_env("PATH", format!("{}:{path}", programs.display()))
            .with_env("GH_CONFIG_DIR", folder)
            .with_env("GH_HOST", "github.localhost")
            .with_env("GH_REPO", "shop/shop")
            .with_env("GH_TELEMETRY", "0")
            .with_env("GH_NO_UPDATE_NOTIFIER", "1")
    }
}

fn answer_the_stand_in(folder: &Path, mock: &Mutex<Mock>) {
    let read = |name: &str| std::fs::read_to_string(folder.join(name)).unwrap();
    let args = read("args");
    let args: Vec<&str> = args.lines().collect();
    let [login, "api", path, flags @ ..] = &args[..] else { panic!("{args:?}") };
    let query: Vec<&str> = flags.iter().filter_map(|it| it.strip_prefix("--raw-field=")).collect();
    let method = if flags.contains(&"--input") { "POST" } else { "GET" };
    let mut next = Some(format!("{path}?{}", query.join("&")).trim_end_matches('?').to_owned());
    let (mut out, mut failure) = (String::new(), None);
    while let Some(path) = next.take() {
        let (method, body, login) = (method.to_owned(), read("input"), login.to_string());
        let answer = mock.lock().unwrap().answer(&Request { method, path, body, login });
        let said: Value = serde_json::from_str(&answer.body).unwrap_or_default();
        failure = said["errors"][0]["message"].as_str().map(str::to_owned);
        if answer.status >= 300 {
            let message = said["message"].as_str().unwrap_or_default();
            failure = Some(format!("{message} (HTTP {})", answer.status));
        }
        out += &answer.body;
        next = answer.next_page.filter(|_| flags.contains(&"--paginate"));
    }
    let code = format!("{}\n", u8::from(failure.is_some()));
    let err = failure.map(|why| format!("gh: {why}\n")).unwrap_or_default();
    for (name, content) in [("out", out), ("err", err), ("answered", code)] {
        std::fs::write(folder.join(name), content).unwrap();
    }
}

/// One HTTP request on a connection of its own.
fn serve(mut stream: &UnixStream, mock: &Mutex<Mock>) {
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let head: Vec<String> = head.collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let mut body = String::new();
    if header("Transfer-Encoding: chunked").is_some() {
        loop {
            let mut size = String::new();
            reader.read_line(&mut size).unwrap();
            let size = u64::from_str_radix(size.trim(), 16).unwrap();
            reader.by_ref().take(size).read_to_string(&mut body).unwrap();
            reader.skip_until(b'\n').unwrap();
            if size == 0 {
                break;
            }
        }
    } else {
        let size = header("Content-Length: ").map_or(0, |size| size.parse().unwrap());
        reader.take(size).read_to_string(&mut body).unwrap();
    }
    let (method, path) = head[0].trim_end_matches(" HTTP/1.1").split_once(" /").unwrap();
    let login = header("Authorization: token ").unwrap().to_owned();
    let request = Request { method: method.to_owned(), path: path.to_owned(), body, login };
    let Answer { status, body, next_page } = mock.lock().unwrap().answer(&request);
    let link = next_page
        .map(|path| format!("Link: <http://api.github.localhost/{path}>; rel=\"next\"\r\n"));
    let answer = format!(
        "HTTP/1.1 {status} Mock\r\nContent-Type: application/json\r\nConnection: close\r\n\
         Content-Length: {}\r\n{}\r\n{body}",
        body.len(),
        link.unwrap_or_default()
    );
    stream.write_all(answer.as_bytes()).unwrap();
}

/// Holds requests and answers against GitHub's published schemas.
pub fn check_against_schemas(repo: &Repo, exchanges: &[Value]) -> Ran {
    let mut node = assert_cmd::Command::from_std(repo.command("node"));
    node.arg(Path::new(ROOT).join("tests/it/github/schemas.js"));
    node.env("NODE_PATH", tools().join("node_modules"));
    node.write_stdin(json!(exchanges).to_string()).output().unwrap().into()
}
