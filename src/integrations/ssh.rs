//! Signatures on records, made and checked by `ssh-keygen` as git's own are.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::git::{Config, Identity, RepoPath};
use crate::model::record::{Proof, Record};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::{decode, disk, text};

/// It keeps a signature made for a commit, or for anything else, from passing as one of ours.
pub const NAMESPACE: &str = "git-review-brief";

/// The first release that can do all that is asked of it: 8.7 crashes in `find-principals`, and 9.0
/// refuses a time in UTC.
pub const OPENSSH: &str = "OpenSSH 9.1 or later";

/// What `ssh-keygen` makes of a signature.
pub enum Verified {
    /// It is good, for this principal.
    By(String),
    /// The key is listed for this principal, but the signature is bad or of another namespace.
    Refused(String),
    Unlisted,
    /// `ssh-keygen` crashed, or did not understand the question.
    Unchecked,
}

/// The key that git would sign with.
pub struct SigningKey {
    program: String,
    source: KeySource,
}

enum KeySource {
    File(PathBuf),
    /// A public key, whose private half is in the agent.
    Literal(String),
}

/// An allowed-signers file.
pub struct Signers {
    /// Where it lies in the repository.
    pub path: RepoPath,
    text: String,
    program: String,
    /// When a key has to be valid; `None` is now. A record's own time is only its writer's claim.
    valid_at: Option<jiff::Timestamp>,
    /// By record id.
    checked: RefCell<HashMap<String, Proof>>,
}

pub fn program(config: &Config) -> String {
    config.get("gpg.ssh.program").unwrap_or("ssh-keygen").to_owned()
}

/// Runs `ssh-keygen -Y …` in `folder`, with the file `text` there as its input.
fn run(program: &str, folder: &Path, args: &[&str]) -> Result<Output> {
    let input = Stdio::from(fs_err::File::open(folder.join("text"))?.into_parts().0);
    let output =
        Command::new(program).arg("-Y").args(args).current_dir(folder).stdin(input).output();
    output.map_err(|cause| {
        Error::new(format!("cannot start {program}: {cause}; signatures need {OPENSSH}"))
    })
}

/// Whether `ssh-keygen` crashed, or refused one of its arguments.
fn is_too_old(output: &Output) -> bool {
    let complaint = decode::lossy(&output.stderr);
    let is_about_arguments = |line: &str| {
        let openings =
            ["Invalid \"verify-time\"", "Invalid option", "Unsupported operation", "usage:"];
        openings.iter().any(|opening| line.starts_with(opening))
    };
    output.status.code().is_none() || complaint.lines().any(is_about_arguments)
}

/// The public key on the first line that `gpg.ssh.defaultKeyCommand` prints. Like git, this splits
/// the command into words and uses no shell.
fn default_key(command: &str, root: &Path) -> Result<String> {
    let failed = |why: String| Error::new(format!("cannot sign: gpg.ssh.defaultKeyCommand {why}"));
    let words = shlex::split(command).unwrap_or_default();
    let (program, args) = words.split_first().ok_or_else(|| failed("is not a command".into()))?;
    let output = Command::new(program).args(args).current_dir(root).output();
    let output = output.map_err(|cause| failed(format!("cannot start {program}: {cause}")))?;
    if !output.status.success() {
        let said = text::one_line(&decode::lossy(&output.stderr));
        return Err(failed(format!("failed ({}) {said}", output.status).trim_end().to_owned()));
    }
    let printed = decode::lossy(&output.stdout);
    let key = printed.lines().next().and_then(literal_key);
    key.map(str::to_owned).ok_or_else(|| failed("printed no line that starts with key::".into()))
}

/// The public key in a setting that holds one instead of a path.
fn literal_key(value: &str) -> Option<&str> {
    let is_bare = value.starts_with("ssh-") && value.contains(' ');
    value.strip_prefix("key::").or(is_bare.then_some(value))
}

/// The key on a line of an allowed-signers file.
fn key_on(line: &str) -> Option<&str> {
    // In base64, every key opens with the length of its type's name.
    line.split_whitespace().skip(1).find(|word| word.starts_with("AAAA"))
}

fn names_on(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().next().unwrap_or_default().trim_matches('"').split(',')
}

/// Whether the line has no `namespaces` option, or one that includes ours.
fn allows_records(line: &str) -> bool {
    let Some(list) = line.split("namespaces=\"").nth(1).and_then(|it| it.split('"').next()) else {
        return true;
    };
    list.split(',').any(|pattern| RepoPath::new(NAMESPACE).matches(pattern))
}

impl SigningKey {
    /// `home` stands for `~`, and a relative path starts at `root`, as they do for git.
    pub fn configured(config: &Config, root: &Path, home: Option<&Path>) -> Result<SigningKey> {
        if config.get("gpg.format") != Some("ssh") {
            let set = Next::new("sign with SSH", ["git", "config", "gpg.format", "ssh"]);
            return Err(Error::new("cannot sign: gpg.format is not ssh").then(set));
        }
        let Some(key) = config.get("user.signingkey") else {
            let set = Next::new("name your key", ["git", "config", "user.signingKey", "PATH"]);
            let Some(command) = config.get("gpg.ssh.defaultKeyCommand") else {
                return Err(Error::new("cannot sign: user.signingKey is not set").then(set));
            };
            let key = default_key(command, root).map_err(|error| error.then(set))?;
            return Ok(SigningKey { program: program(config), source: KeySource::Literal(key) });
        };
        let source = match (literal_key(key), key.strip_prefix("~/").zip(home)) {
            (Some(literal), _) => KeySource::Literal(literal.to_owned()),
            (_, Some((rest, home))) => KeySource::File(home.join(rest)),
            _ => KeySource::File(root.join(key)),
        };
        Ok(SigningKey { program: program(config), source })
    }

    pub fn sign(&self, text: &str) -> Result<String> {
        let folder = disk::scratch_folder()?;
        let key = match &self.source {
            KeySource::File(path) => path.clone(),
            KeySource::Literal(key) => {
                fs_err::write(folder.path().join("key"), key)?;
                folder.path().join("key")
            }
        };
        fs_err::write(folder.path().join("text"), text)?;
        // With the text in a file, a passphrase can still be asked for on the terminal.
        let mut command = Command::new(&self.program);
        command
            .args(["-Y", "sign", "-n", NAMESPACE, "-f"])
            .arg(key)
            .arg(folder.path().join("text"));
        let output = command.stdin(Stdio::inherit()).output();
        match output
            .map_err(|cause| Error::new(format!("cannot start {}: {cause}", self.program)))?
        {
            output if output.status.success() => {
                Ok(fs_err::read_to_string(folder.path().join("text.sig"))?)
            }
            output => Err(Error::new(format!(
                "cannot sign: {}",
                text::one_line(&decode::lossy(&output.stderr))
            ))),
        }
    }

    pub fn require_file(&self) -> Result<()> {
        match &self.source {
            KeySource::File(path) if !path.is_file() => {
                let set = Next::new("name your key", ["git", "config", "user.signingKey", "PATH"]);
                let path = path.display();
                Err(Error::new(format!("user.signingKey names {path}, which is no file")).then(set))
            }
            _ => Ok(()),
        }
    }

    /// `TYPE BASE64`, if that can be had without a passphrase.
    pub fn public_key(&self) -> Option<String> {
        let line = match &self.source {
            KeySource::Literal(key) => key.clone(),
            KeySource::File(path) if path.extension().is_some_and(|end| end == "pub") => {
                fs_err::read_to_string(path).ok()?
            }
            KeySource::File(path) => {
                fs_err::read_to_string(format!("{}.pub", path.display())).ok()?
            }
        };
        Some(line.split_whitespace().take(2).collect::<Vec<_>>().join(" "))
    }
}

impl Signers {
    pub fn new(
        path: RepoPath,
        text: String,
        config: &Config,
        valid_at: Option<jiff::Timestamp>,
    ) -> Signers {
        Signers { path, text, program: program(config), valid_at, checked: RefCell::default() }
    }

    /// Whom the file lists `key` for. It asks for no passphrase, and proves nothing.
    pub fn principal_of(&self, key: &SigningKey) -> Option<String> {
        let public = key.public_key()?;
        let (_, public) = public.split_once(' ')?;
        let listing = self.personal_lines().filter(|line| key_on(line) == Some(public));
        names_on(listing.min_by_key(|line| !allows_records(line))?).next().map(str::to_owned)
    }

    /// Whether `signer` may be `person`. A key can have several names, and a name can be a pattern.
    pub fn may_be(&self, signer: &Identity, person: &Identity) -> bool {
        let is_signers = |(name, _): &(&str, &str)| Identity::parse(name) == *signer;
        let keys: Vec<&str> = self.entries().filter(is_signers).map(|(_, key)| key).collect();
        let is_persons = |name: &str| {
            let address = RepoPath::new(person.mail.to_lowercase());
            person.is(&Identity::parse(name)) || address.matches(&name.to_lowercase())
        };
        person.is(signer)
            || self.entries().any(|(name, key)| keys.contains(&key) && is_persons(name))
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.lines().map(str::trim_start).filter(|line| !line.starts_with('#'))
    }

    /// An authority's key is nobody's own, and is left out.
    fn personal_lines(&self) -> impl Iterator<Item = &str> {
        self.lines().filter(|line| !line.contains("cert-authority"))
    }

    /// Each name in the file, with its key.
    fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.personal_lines()
            .flat_map(|line| names_on(line).filter_map(move |name| Some((name, key_on(line)?))))
    }

    pub fn check(&self, record: &Record) -> Result<Proof> {
        let Some(signature) = &record.signature else {
            return Ok(Proof::Lacking(format!(
                "it is not signed, and the project requires a key from {}",
                self.path
            )));
        };
        if let Some(known) = self.checked.borrow().get(&record.id) {
            return Ok(known.clone());
        }
        let proof = match self.verify(&record.signed_text, signature)? {
            Verified::By(principal) => Proof::SignedBy(principal),
            Verified::Refused(principal) => Proof::Lacking(format!(
                "its signature is not one that {principal} made for this record, or that key may not sign for {NAMESPACE}"
            )),
            Verified::Unlisted => {
                let why = match self.valid_at {
                    None => "does not list, or that has expired",
                    Some(_) => "did not list, or that had expired, when the commit landed",
                };
                Proof::Lacking(format!("it is signed with a key that {} {why}", self.path))
            }
            Verified::Unchecked => Proof::Lacking(format!(
                "{} could not check its signature; that needs {OPENSSH}",
                self.program
            )),
        };
        self.checked.borrow_mut().insert(record.id.clone(), proof.clone());
        Ok(proof)
    }

    /// The first name that the signature is good for counts, so that one key is one reviewer.
    pub fn verify(&self, text: &str, signature: &str) -> Result<Verified> {
        let folder = disk::scratch_folder()?;
        fs_err::write(folder.path().join("text"), text)?;
        fs_err::write(folder.path().join("signature"), signature)?;
        let first = self.verify_against(&self.text, folder.path())?;
        if !matches!(first, Verified::Refused(_)) {
            return Ok(first);
        }
        // `find-principals` stops at the first line with the key, even one for another namespace.
        let mut seen = HashSet::new();
        for line in self.lines() {
            let is_repeat = key_on(line).is_some_and(|key| !seen.insert(key));
            if is_repeat && let good @ Verified::By(_) = self.verify_against(line, folder.path())? {
                return Ok(good);
            }
        }
        Ok(first)
    }

    /// Checks the files `text` and `signature` in `folder` against these lines of allowed signers.
    fn verify_against(&self, signers: &str, folder: &Path) -> Result<Verified> {
        fs_err::write(folder.join("signers"), format!("{signers}\n"))?;
        let time =
            self.valid_at.map(|time| format!("-Overify-time={}", time.strftime("%Y%m%d%H%M%SZ")));
        let common: Vec<&str> =
            ["-f", "signers", "-s", "signature"].into_iter().chain(time.as_deref()).collect();
        let found = run(&self.program, folder, &[&["find-principals"], &common[..]].concat())?;
        if !found.status.success() {
            return Ok(if is_too_old(&found) { Verified::Unchecked } else { Verified::Unlisted });
        }
        let principals = decode::lossy(&found.stdout);
        for principal in principals.lines() {
            let args = [&["verify", "-n", NAMESPACE, "-I", principal], &common[..]].concat();
            if run(&self.program, folder, &args)?.status.success() {
                return Ok(Verified::By(principal.to_owned()));
            }
        }
        let first = principals.lines().next();
        Ok(first.map_or(Verified::Unlisted, |principal| Verified::Refused(principal.to_owned())))
    }
}
