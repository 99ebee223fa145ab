//! Where a CI job gets this program: the value of `--from`.

use crate::support::error::{Error, Result};

const GITHUB: &str = "https://github.com/";

/// Both parts hold only characters that mean nothing to YAML, a shell or a workflow's expressions.
pub struct Source {
    /// `https://HOST/PATH`, without `.git`.
    pub address: String,
    /// A tag, a branch or a commit.
    pub revision: String,
}

impl Source {
    /// Reads `OWNER/REPO` or an `https://` address, and then `@REF`, which defaults to the tag of
    /// this version. No error repeats the value, since an address can hold a password.
    pub fn parse(value: &str) -> Result<Source> {
        let this_version = concat!("v", env!("CARGO_PKG_VERSION"));
        let (place, revision) = value.split_once('@').unwrap_or((value, this_version));
        let place = place.trim_end_matches('/').trim_end_matches(".git");
        let (is_valid, address) = match place.strip_prefix("https://") {
            Some(rest) => {
                let (host, path) = rest.split_once('/').unwrap_or_default();
                (host.split(':').all(is_word) && is_path(path), place.to_owned())
            }
            None => (is_repository(place), format!("{GITHUB}{place}")),
        };
        if !is_valid || !is_path(revision) {
            return Err(Error::new(
                "--from takes this program's repository, as OWNER/REPO on GitHub or as an https:// address with no user in it; add @REF for a tag or a commit",
            ));
        }
        Ok(Source { address, revision: revision.to_owned() })
    }

    /// `OWNER/REPO`, as a workflow's `uses` takes it.
    pub fn on_github(&self) -> Result<&str> {
        self.address.strip_prefix(GITHUB).filter(|path| is_repository(path)).ok_or_else(|| {
            Error::new("a workflow takes its Action from GitHub; mirror this program there, and give --from OWNER/REPO")
        })
    }
}

/// An owner on GitHub has no dot, so `example.com/tool` is not taken for one.
fn is_repository(path: &str) -> bool {
    path.split_once('/')
        .is_some_and(|(owner, name)| is_word(owner) && !owner.contains('.') && is_word(name))
}

fn is_path(path: &str) -> bool {
    path.split('/').all(is_word)
}

fn is_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}
