//! Whether a verdict given here would have a signature that counts.

use std::path::Path;

use super::Diagnosis;
use crate::integrations::ssh::{self, Signers, SigningKey, Verified};
use crate::support::disk;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::workspace::Workspace;
use crate::workspace::policy::Policy;
use crate::workspace::signing::signing_key;

/// Only a real signature shows that the key can be used, and has not expired. This text is no record,
/// so its signature is good for nothing else.
const TRIAL: &str = "git review-brief doctor\n";

pub fn check(workspace: &Workspace, policy: &Policy, diagnosis: &mut Diagnosis) {
    let Some(path) = &policy.settings.require.signers else {
        diagnosis.add("signing", Ok(when_optional(workspace)));
        return;
    };
    let keygen = keygen(workspace);
    let can_sign = keygen.is_ok();
    diagnosis.add("ssh-keygen", keygen);
    let mut signed = None;
    match signing_key(workspace) {
        Err(error) => diagnosis.add("signing key", Err(error)),
        Ok(_) if !can_sign => {}
        Ok(key) => {
            let signature = try_key(&key);
            diagnosis.add("signing key", signature.clone().map(|_| "it signs".to_owned()));
            signed = signature.ok().map(|signature| (key, signature));
        }
    }
    match (&policy.signers, &policy.damage, signed) {
        (Some(signers), None, Some((key, signature))) => {
            diagnosis.add("signers", listed(workspace, signers, &key, &signature))
        }
        (Some(_), None, None) => {}
        (_, damage, _) => {
            let error = damage.clone().unwrap_or(Error::new(format!("the trunk lacks {path}")));
            let history = ["git", "log", "--all", "--", &format!(":/{path}")];
            let next = Next::new("repair it on the trunk; to find its last version", history);
            diagnosis.add("signers", Err(error.then(next)))
        }
    }
}

/// Nothing is a problem here, but `-S` sends its user to `doctor` when it fails.
fn when_optional(workspace: &Workspace) -> String {
    match signing_key(workspace).and_then(|key| keygen(workspace).and_then(|_| key.require_file()))
    {
        Ok(()) => "not required; -S has a key".to_owned(),
        Err(_) if workspace.config().get("gpg.format") != Some("ssh") => "not required".to_owned(),
        Err(error) => format!("not required; -S would fail: {error}"),
    }
}

fn keygen(workspace: &Workspace) -> Result<String> {
    let program = ssh::program(workspace.config());
    let found = match program.contains('/') {
        true => Some(program.clone().into()).filter(|_| disk::is_executable(Path::new(&program))),
        false => workspace.env.find_program(&program),
    };
    found.map(|path| path.display().to_string()).ok_or_else(|| {
        Error::new(format!("{program} is not installed, so no signature can be made or checked"))
            .then(install())
    })
}

fn install() -> Next {
    let why = format!("install {}, or name its ssh-keygen", ssh::OPENSSH);
    Next::new(&why, ["git", "config", "gpg.ssh.program", "PATH"])
}

fn try_key(key: &SigningKey) -> Result<String> {
    key.require_file()?;
    key.sign(TRIAL).map_err(|error| {
        error.then(Next::new("give the agent the private key", ["ssh-add", "PRIVATE_KEY"]))
    })
}

fn listed(
    workspace: &Workspace,
    signers: &Signers,
    key: &SigningKey,
    signature: &str,
) -> Result<String> {
    let path = &signers.path;
    match signers.verify(TRIAL, signature)? {
        Verified::By(principal) => {
            return Ok(format!("the trunk's {path} lists your key, for {principal}"));
        }
        Verified::Unchecked => {
            let program = ssh::program(workspace.config());
            let why = format!("{program} could not check a signature; that needs {}", ssh::OPENSSH);
            return Err(Error::new(why).then(install()));
        }
        Verified::Refused(_) | Verified::Unlisted => {}
    }
    let why = match signers.principal_of(key) {
        Some(_) => format!(
            "has your key, but it has expired, is not valid yet, or may not sign for {}",
            ssh::NAMESPACE
        ),
        None => "does not list your key".to_owned(),
    };
    let repo = workspace.repo()?;
    let line = format!(
        "{} {}",
        workspace.config().get("user.email").unwrap_or("YOUR_ADDRESS"),
        key.public_key().unwrap_or("YOUR_PUBLIC_KEY".to_owned())
    );
    let file = repo.shown(&repo.root().unwrap_or(&workspace.cwd).join(path.on_disk()));
    let [line, file] = [line, file].map(|word| Next::new("", [word]).command_line());
    let add = Next::new(
        "add your key, and have a listed reviewer pass that change",
        ["sh", "-c", &format!("printf '\\n%s\\n' {line} >> {file}")],
    );
    Err(Error::new(format!("your passes do not count: the trunk's {path} {why}")).then(add))
}
