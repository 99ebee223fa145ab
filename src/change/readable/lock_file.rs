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

/// What an entry says: each field, by its path, with its values.
type Fields = BTreeMap<String, BTreeSet<String>>;

/// By name, and then by version.
type Packages = BTreeMap<String, BTreeMap<String, Fields>>;

/// The fields that say where a package is fetched from.
const SOURCES: [&str; 9] =
    ["resolved", "resolution", "source", "dist", "sdist", "wheels", "url", "location", "locked"];

/// What a field is called whose value differs from one version to the next, whatever it says.
const CHECKSUMS: [&str; 7] = ["integrity", "checksum", "hash", "shasum", "digest", "size", "time"];

/// A line for each package that differs; `None` if the file cannot be read as a list of packages.
pub fn changes(path: &RepoPath, old: &str, new: &str) -> Option<Vec<String>> {
    let (old, new) = (packages(path, old)?, packages(path, new)?);
    let (mut lines, none) = (Vec::new(), BTreeMap::new());
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (was, is) = (old.get(name).unwrap_or(&none), new.get(name).unwrap_or(&none));
        let only_in = |one: &BTreeMap<String, Fields>, other: &BTreeMap<String, Fields>| {
            text::joined(one.keys().filter(|number| !other.contains_key(*number)))
        };
        let mut said = match (only_in(was, is).as_str(), only_in(is, was).as_str()) {
            ("", "") => Vec::new(),
            ("", added) => vec![format!("added {added}")],
            (removed, "") => vec![format!("removed {removed}")],
            (removed, added) => vec![format!("{removed} → {added}")],
        };
        let replaced = was.iter().find(|(number, _)| !is.contains_key(*number)).map(|it| it.1);
        for (number, now) in is {
            let same_version = was.get(number);
            said.extend(differences(same_version.or(replaced), now, same_version.is_some()));
        }
        if !said.is_empty() {
            lines.push(format!("{name}: {}", said.join("; ")));
        }
    }
    Some(lines).filter(|lines| !lines.is_empty())
}

/// Every field that differs, but for the checksums of another version. Of a new package, its
/// sources and its flags.
fn differences(then: Option<&Fields>, now: &Fields, is_same_version: bool) -> Vec<String> {
    let gone = then.into_iter().flat_map(Fields::keys).filter(|field| !now.contains_key(*field));
    let mut said = Vec::from_iter(gone.map(|field| format!("no {field}")));
    for (field, values) in now {
        let before = then.and_then(|then| then.get(field));
        let is_source = field.split('.').any(|part| SOURCES.contains(&part));
        for value in values.iter().filter(|value| before.is_none_or(|it| !it.contains(*value))) {
            let words = match () {
                _ if is_checksum(field, value) && is_same_version => format!("{field} CHANGED"),
                _ if is_checksum(field, value) => continue,
                _ if is_source && value.contains(':') => format!("from {value}"),
                _ if then.is_some() || is_source || value == "true" => format!("{field} = {value}"),
                _ => continue,
            };
            if !said.contains(&words) {
                said.push(words);
            }
        }
    }
    said
}

fn is_checksum(field: &str, value: &str) -> bool {
    let last = field.rsplit('.').next().unwrap_or(field).to_lowercase();
    value.starts_with("sha512-") || CHECKSUMS.iter().any(|word| last.ends_with(word))
}

fn packages(path: &RepoPath, content: &str) -> Option<Packages> {
    let mut packages = Packages::new();
    if content.is_empty() {
        return Some(packages);
    }
    for (key, value) in parsed(path, content)?.as_object()? {
        match value {
            Value::Array(list) => list.iter().for_each(|entry| add(&mut packages, key, entry)),
            Value::Object(table) if !table.contains_key("version") => {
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
    let stated = [&entry["version"], &entry["state"]["version"], &entry[0], entry];
    let stated = stated.into_iter().find(|it| it.is_string() || it.is_number());
    let number = match (stated, key.get(at + 1..)) {
        (Some(value), _) => value.to_string().trim_matches('"').to_owned(),
        (None, in_key) => in_key.unwrap_or("its entry").to_owned(),
    };
    let versions = packages.entry(name.to_owned()).or_default();
    let fields = versions.entry(number.clone()).or_default();
    for (field, value) in leaves("", entry) {
        if ![name, &number, &format!("{name}@npm:{number}")].contains(&value.as_str()) {
            fields.entry(field).or_default().insert(registry(&value, name, &number).to_owned());
        }
    }
}

/// Each value under `value`, with the path of its field.
fn leaves(field: &str, value: &Value) -> Vec<(String, String)> {
    match value {
        Value::Object(table) => {
            let below = |(key, it)| leaves(format!("{field}.{key}").trim_start_matches('.'), it);
            table.iter().flat_map(below).collect()
        }
        Value::Array(list) => {
            let field = if field.is_empty() { "entry" } else { field };
            list.iter().flat_map(|it| leaves(field, it)).collect()
        }
        _ => vec![(field.to_owned(), value.as_str().map_or(value.to_string(), str::to_owned))],
    }
}

/// The registry, for a registry's own address of this version. Anything else stays whole.
fn registry<'a>(address: &'a str, name: &str, number: &str) -> &'a str {
    let without_checksum = address.split('#').next().unwrap_or(address);
    let on_npm = format!("/{name}/-/{}-{number}.tgz", name.rsplit('/').next().unwrap_or(name));
    let on_pypi = || {
        let (host, path) = without_checksum.split_once("/packages/")?;
        let plain = |text: &str| text.to_lowercase().replace(['_', '.'], "-");
        let file = plain(path.rsplit('/').next()?);
        file.starts_with(&plain(&format!("{name}-{number}-"))).then_some(host)
    };
    without_checksum.strip_suffix(&on_npm).or_else(on_pypi).unwrap_or(address)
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
                "tar: checksum CHANGED",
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
            (
                "[[package]]\nname = 'a-b'\nversion = '1.0.0'\nwheels = [{ url = 'https://good.example/packages/good/a_b-1.0.0-py3.whl', hash = 'good' }]\n",
                "a-b: 1.0.0 → 1.1.0; from https://evil.example",
            ),
            (
                r#"{"packages": {"tar": ["tar@1.0.0", "https://good.example", {}, "sha512-good"],}}"#,
                "tar: tar@1.0.0 → tar@1.1.0; entry = https://evil.example",
            ),
            (
                r#"{"packages": {"tar": {"version": "1.0.0", "resolved": "file:good", "good": true}}}"#,
                "tar: 1.0.0 → 1.1.0; no good; evil = true; from file:evil",
            ),
            ("overrides:\n  tar: npm:good@2\n", "tar: npm:good@2 → npm:evil@2"),
        ] {
            assert_eq!(bumped(old), Some(vec![said.to_owned()]), "{old}");
        }
        assert_eq!(bumped("example.com/tar v1.0.0 h1:good=\n"), None);
    }
}
