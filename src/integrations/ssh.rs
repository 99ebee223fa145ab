//! Signatures on records, made and checked by `ssh-keygen` as git's own are.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::git::{Config, Identity, RepoPath};
use crate::model::record::{Proof, Record};
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::{decode, disk, text};

/// It keeps a signature made for a commit, or for anything else, from passing as one of ours.
pub const NAMESPACE: &str = "git-review-brief";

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
        Error::new(format!("cannot start {program}: {cause}; signatures need OpenSSH 8.7 or later"))
    })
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
            return Err(Error::new("cannot sign: user.signingKey is not set").then(set));
        };
        let source = match (key.strip_prefix("key::"), key.strip_prefix("~/").zip(home)) {
            (Some(literal), _) => KeySource::Literal(literal.to_owned()),
            _ if key.starts_with("ssh-") && key.contains(' ') => KeySource::Literal(key.to_owned()),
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
        self.entries().find(|(_, key)| *key == public).map(|(name, _)| name.to_owned())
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

    /// Each name in the file, with its key. An authority's key is nobody's own, and is left out.
    fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        let lines = self.text.lines().map(str::trim_start);
        lines.filter(|line| !line.starts_with('#') && !line.contains("cert-authority")).flat_map(
            |line| {
                let mut words = line.split_whitespace();
                let names = words.next().unwrap_or_default().trim_matches('"').split(',');
                // In base64, every key opens with the length of its type's name.
                let key = words.find(|word| word.starts_with("AAAA"));
                names.filter_map(move |name| Some((name, key?)))
            },
        )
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
        let proof = self.verify(&record.signed_text, signature)?;
        self.checked.borrow_mut().insert(record.id.clone(), proof.clone());
        Ok(proof)
    }

    pub fn verify(&self, text: &str, signature: &str) -> Result<Proof> {
        let folder = disk::scratch_folder()?;
        for (name, content) in
            [("signers", self.text.as_str()), ("text", text), ("signature", signature)]
        {
            fs_err::write(folder.path().join(name), content)?;
        }
        let time =
            self.valid_at.map(|time| format!("-Overify-time={}", time.strftime("%Y%m%d%H%M%SZ")));
        let common: Vec<&str> =
            ["-f", "signers", "-s", "signature"].into_iter().chain(time.as_deref()).collect();
        let found =
            run(&self.program, folder.path(), &[&["find-principals"], &common[..]].concat())?;
        // Only the first, so that one key is one reviewer.
        let Some(principal) = decode::lossy(&found.stdout)
            .lines()
            .next()
            .filter(|_| found.status.success())
            .map(str::to_owned)
        else {
            let why = match self.valid_at {
                None => "does not list, or that has expired",
                Some(_) => "did not list, or that had expired, when the commit landed",
            };
            return Ok(Proof::Lacking(format!("it is signed with a key that {} {why}", self.path)));
        };
        let verified = run(
            &self.program,
            folder.path(),
            &[&["verify", "-n", NAMESPACE, "-I", &principal], &common[..]].concat(),
        )?;
        Ok(match verified.status.success() {
            true => Proof::SignedBy(principal),
            false => Proof::Lacking(format!(
                "its signature is not one that {principal} made for this record, or that key may not sign for {NAMESPACE}"
            )),
        })
    }
}
