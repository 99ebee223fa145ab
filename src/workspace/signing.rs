//! Who writes a record, and with which key.

use std::path::Path;

use super::subject::Subject;
use super::{Workspace, identity};
use crate::git::Identity;
use crate::integrations::ssh::SigningKey;
use crate::ledger::{self, Signer};
use crate::model::record::{Proof, Record};
use crate::support::error::{Error, Result};
use crate::support::next::Next;

#[derive(Clone, Copy, Default, clap::Args)]
pub struct SignFlag {
    /// Sign the record with git's SSH key; the default where the project requires signatures
    #[arg(short = 'S', long = "sign")]
    pub asked: bool,
}

/// The person behind a new record.
pub struct Writer {
    pub identity: Identity,
    key: Option<SigningKey>,
    /// Why the record will let nothing through.
    pub warning: Option<String>,
}

pub fn signing_key(workspace: &Workspace) -> Result<SigningKey> {
    let root = workspace.repo()?.root().unwrap_or(&workspace.cwd);
    SigningKey::configured(workspace.config(), root, workspace.env.get("HOME").map(Path::new))
}

impl Writer {
    /// `named` is `--reviewer`. A key that the project lists says who it is instead.
    pub fn new(subject: &Subject, named: Option<&str>, sign: SignFlag) -> Result<Writer> {
        let mut writer =
            Writer { identity: identity::reviewer(subject, named)?, key: None, warning: None };
        let Some(signers) = &subject.project.policy.signers else {
            writer.key = sign.asked.then(|| signing_key(subject.workspace)).transpose()?;
            return Ok(writer);
        };
        match signing_key(subject.workspace) {
            Ok(key) => {
                writer.identity = signers
                    .principal_of(&key)
                    .map_or(writer.identity, |principal| Identity::parse(&principal));
                writer.key = Some(key);
            }
            // A rejection counts without a signature, so the record is still worth writing.
            Err(error) if !sign.asked => {
                writer.warning = Some(format!(
                    "{error}; only a record signed with a key from {} lets code through",
                    signers.path
                ))
            }
            Err(error) => return Err(error),
        }
        Ok(writer)
    }

    /// Adds `record` to the ledger. Returns a warning if its signature will not count.
    pub fn append(&self, subject: &Subject, record: &mut Record) -> Result<Option<String>> {
        let change = subject.measured()?;
        let failed = |error: Error| {
            error.noting("nothing was recorded").then(Next::ours("check the set-up", ["doctor"]))
        };
        let sign = self.key.as_ref().map(|key| move |text: &str| key.sign(text).map_err(failed));
        ledger::append(
            &change.repo,
            change.head,
            record,
            sign.as_ref().map(|sign| sign as Signer),
        )?;
        let signers = subject.project.policy.signers.as_ref().filter(|_| self.key.is_some());
        Ok(match signers.map(|signers| signers.check(record)).transpose()? {
            Some(Proof::Lacking(why)) => Some(format!("this record lets no code through: {why}")),
            _ => self.warning.clone(),
        })
    }
}
