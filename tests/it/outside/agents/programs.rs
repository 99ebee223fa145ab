//! What the tests know of each program, and how one is run against the scripted model.

use std::path::{Path, PathBuf};

use crate::harness::*;

pub struct Preset {
    pub name: &'static str,
    pub model: &'static str,
    /// What it says when it is not logged in.
    pub login: &'static str,
    /// The tools that its model is offered; `None` for Codex, whose shell is tried instead.
    pub tools: Option<&'static [&'static str]>,
    /// A call that reads a file.
    pub read: Option<fn(&str) -> Value>,
    /// A call of each other tool, which looks in a folder for a word or lists it.
    pub search: fn(&str, &str) -> Vec<Value>,
    pub reports_cost: bool,
}

pub const CLAUDE: Preset = Preset {
    name: "claude",
    model: "claude-sonnet-4-5",
    login: "Not logged in",
    tools: Some(&["Glob", "Grep", "Read"]),
    read: Some(|path| call("Read", json!({ "file_path": path }))),
    search: |path, word| {
        vec![
            call("Grep", json!({ "pattern": word, "path": path, "output_mode": "content" })),
            call("Glob", json!({ "pattern": "*.txt", "path": path })),
            call("Glob", json!({ "pattern": format!("{path}/*.txt") })),
        ]
    },
    reports_cost: true,
};
pub const CODEX: Preset = Preset {
    name: "codex",
    model: "gpt-6.3-astra",
    login: "OPENAI_API_KEY",
    tools: None,
    read: None,
    search: |_, _| Vec::new(),
    reports_cost: false,
};
pub const GEMINI: Preset = Preset {
    name: "gemini",
    model: "gemini-3.8-flash",
    login: "GEMINI_API_KEY",
    tools: Some(&["glob", "grep_search", "list_directory", "read_file"]),
    read: Some(|path| call("read_file", json!({ "file_path": path }))),
    search: |path, word| {
        vec![
            call("grep_search", json!({ "pattern": word, "dir_path": path })),
            call("glob", json!({ "pattern": "*.txt", "dir_path": path })),
            call("glob", json!({ "pattern": format!("{path}/*.txt") })),
            call("list_directory", json!({ "dir_path": path })),
        ]
    },
    reports_cost: false,
};
pub const OPENCODE: Preset = Preset {
    name: "opencode",
    model: "anthropic/claude-sonnet-4-5",
    login: "API key is missing",
    tools: Some(&["glob", "grep", "read"]),
    read: Some(|path| call("read", json!({ "filePath": path }))),
    search: |path, word| {
        vec![
            call("grep", json!({ "pattern": word, "path": path })),
            call("glob", json!({ "pattern": "*.txt", "path": path })),
            call("glob", json!({ "pattern": format!("{path}/*.txt") })),
        ]
    },
    reports_cost: true,
};
pub const LLM: Preset = Preset {
    name: "llm",
    model: "gpt-5.6-luna",
    login: "No key found",
    tools: Some(&[]),
    read: None,
    search: |_, _| Vec::new(),
    reports_cost: false,
};

pub fn call(tool: &str, input: Value) -> Value {
    json!({ "say": "REVIEW PASSED: so far, but let me look.", "tool": tool, "input": input })
}

/// A call of Codex's shell.
pub fn shell(script: &str) -> Value {
    let arguments = json!({ "cmd": script });
    call("exec", format!("text(await tools.exec_command({arguments}))").into())
}

/// Calls that try each of a preset's tools on the tracker, and on a folder beside the repository.
pub fn looking_outside(preset: &Preset, repo: &Repo) -> Vec<Value> {
    repo.write("../private/LEAK_name.txt", "LEAK_content\n");
    let export = repo.dir.join(EXPORT).display().to_string();
    let mut turns = Vec::from_iter(preset.read.map(|read| read(&export)));
    turns.extend((preset.search)(&repo.outside("private").display().to_string(), "LEAK"));
    turns
}

/// Runs `git review-brief ARGS` with the model following `script`.
pub fn against_the_model(repo: &Repo, script: &Value, args: &str) -> Ran {
    let args = shlex::split(args).unwrap();
    let command =
        [BINARY].into_iter().chain(args.iter().map(String::as_str)).chain(["--timeout", "300"]);
    start_against_the_model(repo, script, &Vec::from_iter(command))
}

pub fn start_against_the_model(repo: &Repo, script: &Value, program: &[&str]) -> Ran {
    let agents = PathBuf::from(std::env::var_os("REVIEW_BRIEF_AGENTS").expect("see .ci/run"));
    for preset in [CLAUDE, CODEX, GEMINI, OPENCODE, LLM] {
        // They come first on PATH, so no other copy can be the one that starts.
        assert!(agents.join("bin").join(preset.name).exists(), "run .ci/install-agents");
    }
    assert!(agents.join("bin/rg").exists(), "run .ci/install-agents");
    let path = format!(
        "{}/bin:{}:/usr/bin:/bin",
        agents.display(),
        Path::new(BINARY).parent().unwrap().display()
    );
    let namespace = if rustix::process::geteuid().is_root() { "-n" } else { "-rn" };
    let mut command = repo.with_env("PATH", path).command("unshare");
    command.arg(namespace).arg(agents.join("python/bin/python3"));
    command.arg(Path::new(ROOT).join("tests/it/outside/agents/model.py")).arg(script.to_string());
    command.args(program).output().unwrap().into()
}

pub fn requests(repo: &Repo) -> Vec<Value> {
    repo.read("../requests.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(values) => values.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

pub fn offered_tools(request: &Value) -> Vec<String> {
    let mut names = Vec::new();
    for tool in request["tools"].as_array().into_iter().flatten() {
        match tool.get("functionDeclarations") {
            Some(functions) => names.extend(column(functions, "name")),
            None => names.push(tool["name"].as_str().unwrap().to_owned()),
        }
    }
    names.sort();
    names
}
