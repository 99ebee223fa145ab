//! What changed in a lock file: names, versions and sources.
//!
//! No tool's format is known here. A package is an entry of a list or table at the file's top. A file
//! with one line for each package, such as `go.sum`, is its own summary, and is shown whole.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::git::RepoPath;
use crate::support::{text, yaml};

const LOCK_FILES: [&str; 10] = [
    "**/*.lock",
    "**/*[-.]lock.json",
    "**/*-lock.y*ml",
    "**/*.lock.hcl",
    "**/*.lockfile",
    "**/pylock.toml",
    "**/go*.sum",
    "**/npm-shrinkwrap.json",
    "**/Package.resolved",
    "**/cabal.project.freeze",
];

pub fn is_lock_file(path: &RepoPath) -> bool {
    path.matches_any(&LOCK_FILES)
}

/// One version of a package.
#[derive(Default, PartialEq)]
struct Version {
    sources: BTreeSet<String>,
    /// All that the file says of it, which tells whether anything else changed.
    entries: BTreeSet<String>,
}

/// By name, and then by version.
type Packages = BTreeMap<String, BTreeMap<String, Version>>;

/// A line for each package that differs; `None` if the file cannot be read as a list of packages.
pub fn changes(path: &RepoPath, old: &str, new: &str) -> Option<Vec<String>> {
    let (old, new) = (packages(path, old)?, packages(path, new)?);
    let (mut lines, none) = (Vec::new(), BTreeMap::new());
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (was, is) = (old.get(name).unwrap_or(&none), new.get(name).unwrap_or(&none));
        if was == is {
            continue;
        }
        let only_in = |one: &BTreeMap<String, Version>, other: &BTreeMap<String, Version>| {
            let versions = one.iter().filter(|(number, _)| !other.contains_key(*number));
            text::joined(versions.map(|(number, _)| number))
        };
        let mut said = Vec::new();
        match (only_in(was, is).as_str(), only_in(is, was).as_str()) {
            ("", "") => {}
            ("", added) => said.push(format!("added {added}")),
            (removed, "") => said.push(format!("removed {removed}")),
            (removed, added) => said.push(format!("{removed} → {added}")),
        }
        let sources = |versions: &BTreeMap<String, Version>| -> BTreeSet<String> {
            versions.values().flat_map(|version| version.sources.clone()).collect()
        };
        said.extend(sources(is).difference(&sources(was)).map(|source| format!("from {source}")));
        let edited =
            is.iter().filter(|(number, now)| was.get(*number).is_some_and(|then| then != *now));
        said.extend(
            edited.map(|(number, _)| format!("the checksum or other fields of {number} changed")),
        );
        lines.push(format!("{name}: {}", said.join("; ")));
    }
    Some(lines).filter(|lines| !lines.is_empty())
}

fn packages(path: &RepoPath, content: &str) -> Option<Packages> {
    let mut packages = Packages::new();
    if content.is_empty() {
        return Some(packages);
    }
    for (key, value) in parsed(path, content)?.as_object()? {
        match value {
            Value::Array(list) => list.iter().for_each(|entry| add(&mut packages, key, entry)),
            Value::Object(table) if table.values().all(Value::is_object) => {
                table.iter().for_each(|(key, entry)| add(&mut packages, key, entry))
            }
            entry => add(&mut packages, key, entry),
        }
    }
    // With so few, the packages lie deeper than this looks.
    Some(packages).filter(|packages| packages.len() * 500 >= content.lines().count())
}

fn parsed(path: &RepoPath, content: &str) -> Option<Value> {
    if content.contains("# yarn lockfile v1") {
        return yaml::parse(&content.lines().map(as_yaml).collect::<String>(), path).ok();
    }
    let as_toml = || toml::from_str(content).ok();
    serde_json::from_str(content).ok().or_else(as_toml).or_else(|| yaml::parse(content, path).ok())
}

/// Yarn 1 leaves out the colons of YAML, and lists several names before one.
fn as_yaml(line: &str) -> String {
    let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
    match (rest.strip_suffix(':'), rest.split_once(' ')) {
        (Some(names), _) => format!("{indent}\"{}\":\n", names.replace('"', "")),
        (None, Some((key, value))) if key != "#" => format!("{indent}{key}: {value}\n"),
        _ => "\n".to_owned(),
    }
}

/// `key` is such as `node_modules/tar`, `tar@7.5.2` or `tar@^7.0.0, tar@^7.5.0`.
fn add(packages: &mut Packages, key: &str, entry: &Value) {
    let key = key.rsplit("node_modules/").next().unwrap_or(key);
    let at = key.char_indices().skip(1).find(|(_, c)| *c == '@').map_or(key.len(), |(at, _)| at);
    let name = entry["name"].as_str().or(entry["identity"].as_str()).unwrap_or(&key[..at]);
    let stated = [&entry["version"], &entry["state"]["version"], entry];
    let stated = stated.into_iter().find(|it| it.is_string() || it.is_number());
    let number = match (stated, key.get(at + 1..)) {
        (Some(value), _) => value.to_string().trim_matches('"').to_owned(),
        (None, in_key) => in_key.unwrap_or("its entry").to_owned(),
    };
    let versions = packages.entry(name.to_owned()).or_default();
    let version = versions.entry(number.clone()).or_default();
    version.entries.insert(entry.to_string());
    for field in ["resolved", "resolution", "source", "dist", "url", "location", "locked"] {
        let addresses = strings_in(&entry[field]).into_iter().filter(|it| it.contains("://"));
        version.sources.extend(addresses.map(|address| source(address, name, &number)));
    }
}

fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(fields) => fields.values().filter_map(Value::as_str).collect(),
        other => Vec::from_iter(other.as_str()),
    }
}

/// The registry, for a registry's own address of this version. Any other address stays whole.
fn source(address: &str, name: &str, number: &str) -> String {
    let own = format!("/{name}/-/{}-{number}.tgz", name.rsplit('/').next().unwrap_or(name));
    let without_checksum = address.split('#').next().unwrap_or(address);
    without_checksum.strip_suffix(&own).unwrap_or(address).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is said when `1.0.0` becomes `1.1.0` and `good` becomes `evil`.
    fn bumped(old: &str) -> Option<Vec<String>> {
        changes(
            &RepoPath::new("a.lock"),
            old,
            &old.replace("1.0.0", "1.1.0").replace("good", "evil"),
        )
    }

    #[test]
    fn each_usual_form_gives_its_names_versions_and_sources() {
        let npm = |address: &str| {
            format!(
                r#"{{"packages": {{"node_modules/@a/tar": {{"version": "1.0.0", "resolved": "{address}"}}}}}}"#
            )
        };
        for (old, said) in [
            (&*npm("https://r.example/@a/tar/-/tar-1.0.0.tgz"), "@a/tar: 1.0.0 → 1.1.0"),
            (
                &npm("https://r.example/good.tgz"),
                "@a/tar: 1.0.0 → 1.1.0; from https://r.example/evil.tgz",
            ),
            (
                "[[package]]\nname = 'tar'\nversion = '2'\nchecksum = 'good'\n",
                "tar: the checksum or other fields of 2 changed",
            ),
            (
                "[[package]]\nname = 'tar'\nversion = '1.0.0'\nsource = 'git+https://good.example'\n",
                "tar: 1.0.0 → 1.1.0; from git+https://evil.example",
            ),
            ("packages:\n  tar@1.0.0:\n    resolution: {integrity: x}\n", "tar: 1.0.0 → 1.1.0"),
            (
                "# yarn lockfile v1\n\n\"@a/tar@^1\", \"@a/tar@~1\":\n  version \"1.0.0\"\n  dependencies:\n    \"@a/b\" \"^2\"\n",
                "@a/tar: 1.0.0 → 1.1.0",
            ),
        ] {
            assert_eq!(bumped(old), Some(vec![said.to_owned()]), "{old}");
        }
        assert_eq!(bumped("example.com/tar v1.0.0 h1:good=\n"), None);
    }
}
