//! Paths as git stores them: bytes, from the root, with `/` between the parts.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt::{Display, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::{BString, ByteSlice};
use gix::glob::wildmatch::Mode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Its text form is the path itself, or git's quoted form where that is not UTF-8.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(from = "String", into = "String")]
#[schemars(inline)]
pub struct RepoPath(#[schemars(with = "String")] BString);

impl RepoPath {
    pub fn new(bytes: impl AsRef<[u8]>) -> RepoPath {
        RepoPath(bytes.as_ref().into())
    }

    /// A path from a file or an argument, with `.` and `..` resolved. `None` if it leaves the root.
    pub fn normalized(path: impl AsRef<[u8]>) -> Option<RepoPath> {
        let path = path.as_ref();
        let mut parts: Vec<&[u8]> = Vec::new();
        for part in path.split_str("/") {
            match part {
                b"" | b"." => {}
                b".." => drop(parts.pop()?),
                part => parts.push(part),
            }
        }
        (!path.starts_with(b"/") && !path.contains(&0)).then(|| RepoPath::new(parts.join(&b'/')))
    }

    /// A path as git prints it: in double quotes with escapes, or as it is.
    pub(super) fn unquoted(text: &[u8]) -> RepoPath {
        match gix::quote::ansi_c::undo(text.as_bstr()) {
            Ok((path, _)) => RepoPath(path.into_owned()),
            Err(_) => RepoPath::new(text),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn on_disk(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }

    /// For matching against ASCII names; invalid bytes are replaced.
    pub fn lossy(&self) -> Cow<'_, str> {
        self.0.to_str_lossy()
    }

    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split_str("/").filter(|part| !part.is_empty())
    }

    pub fn join(&self, name: impl AsRef<[u8]>) -> RepoPath {
        match self.is_root() {
            true => RepoPath::new(name),
            false => RepoPath::new([self.bytes(), name.as_ref()].join(&b'/')),
        }
    }

    pub fn parent(&self) -> RepoPath {
        RepoPath::new(&self.0[..self.0.rfind_byte(b'/').unwrap_or(0)])
    }

    /// The folders that this lies in, from the nearest to the root.
    pub fn folders_above(&self) -> impl Iterator<Item = RepoPath> + use<> {
        let above = |path: &RepoPath| (!path.is_root()).then(|| path.parent());
        std::iter::successors(above(self), above)
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.parts().last().unwrap_or_default().to_str_lossy()
    }

    /// Whether this is `folder` or lies under it.
    pub fn is_within(&self, folder: &RepoPath) -> bool {
        let rest = self.0.strip_prefix(folder.bytes());
        folder.is_root() || rest.is_some_and(|rest| rest.is_empty() || rest[0] == b'/')
    }

    /// Globs are anchored at the root; `*` stays within one part and `**` spans any number.
    pub fn matches(&self, glob: &str) -> bool {
        let glob = glob.strip_prefix("./").unwrap_or(glob);
        gix::glob::wildmatch(glob.into(), self.0.as_bstr(), Mode::NO_MATCH_SLASH_LITERAL)
    }

    /// As git reads a pathspec: a file, a folder, or a pattern whose `*` spans folders.
    pub fn is_named_by(&self, pathspec: &RepoPath) -> bool {
        self.is_within(pathspec)
            || gix::glob::wildmatch(pathspec.0.as_bstr(), self.0.as_bstr(), Mode::empty())
    }

    pub fn matches_any(&self, globs: &[impl AsRef<str>]) -> bool {
        globs.iter().any(|glob| self.matches(glob.as_ref()))
    }

    /// For a list of paths in the settings, which takes folders as well as globs.
    pub fn is_in_or_matches(&self, pattern: &str) -> bool {
        let folder = RepoPath::normalized(pattern).filter(|folder| !folder.is_root());
        self.matches(pattern) || folder.is_some_and(|folder| self.is_within(&folder))
    }

    /// In double quotes, with octal escapes, as git reads and writes it.
    pub(super) fn quoted(&self) -> String {
        let inner = self.0.iter().fold(String::new(), |mut out, &byte| {
            let _ = match byte {
                b'"' | b'\\' => write!(out, "\\{}", char::from(byte)),
                b' '..=b'~' => write!(out, "{}", char::from(byte)),
                _ => write!(out, "\\{byte:03o}"),
            };
            out
        });
        format!("\"{inner}\"")
    }

    /// A pathspec for exactly this file, from any directory.
    pub fn pathspec(&self) -> String {
        format!(":(top,literal){self}")
    }
}

impl Display for RepoPath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0.to_str() {
            Ok(text) if !text.starts_with('"') => f.pad(text),
            _ => f.pad(&self.quoted()),
        }
    }
}

impl From<RepoPath> for String {
    fn from(path: RepoPath) -> String {
        path.to_string()
    }
}

impl From<String> for RepoPath {
    fn from(text: String) -> RepoPath {
        RepoPath::unquoted(text.as_bytes())
    }
}
