//! `init --ci`: the files that make a forge run the gate.

mod source;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Installed;
use crate::git::Repo;
use crate::support::error::{Error, Result};
use crate::support::next::Next;
use crate::support::{decode, disk, limits, text};
use crate::workspace::head::{Head, TrunkChoice};
use source::Source;

const GITLAB_JOB: &str = ".gitlab/review-brief.yml";
const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Forge {
    Github,
    Gitlab,
}

/// What `init --ci` is going to write.
pub struct CiFiles {
    files: Vec<CiFile>,
    warnings: Vec<String>,
}

struct CiFile {
    name: &'static str,
    path: PathBuf,
    /// What this checkout has there.
    present: Option<String>,
    wanted: String,
}

impl CiFiles {
    /// `from` is the value of `--from`.
    pub fn plan(repo: &Rc<Repo>, root: &Path, forge: Forge, from: &str) -> Result<CiFiles> {
        let source = Source::parse(from)?;
        match forge {
            Forge::Github => CiFiles::for_github(root, &source, &trunk(repo)?),
            Forge::Gitlab => CiFiles::for_gitlab(root, &source),
        }
    }

    fn for_github(root: &Path, source: &Source, trunk: &str) -> Result<CiFiles> {
        let gate = include_str!("gate.yml")
            .replace("{repository}", source.on_github()?)
            .replace("{ref}", &source.revision)
            .replace("{trunk}", &branch_filter(trunk));
        let files = vec![
            CiFile::read(root, ".github/workflows/review-brief.yml", &gate)?,
            CiFile::read(
                root,
                ".github/workflows/review-brief-signal.yml",
                include_str!("signal.yml"),
            )?,
            CiFile::read(
                root,
                ".github/workflows/review-brief-refresh.yml",
                include_str!("refresh.yml"),
            )?,
        ];
        Ok(CiFiles { files, warnings: Vec::new() })
    }

    /// A pipeline that the project has already is never edited.
    fn for_gitlab(root: &Path, source: &Source) -> Result<CiFiles> {
        let job = include_str!("gitlab.yml")
            .replace("{rust}", env!("CARGO_PKG_RUST_VERSION"))
            .replace("{address}", &source.address)
            .replace("{ref}", &source.revision);
        let mut plan =
            CiFiles { files: vec![CiFile::read(root, GITLAB_JOB, &job)?], warnings: Vec::new() };
        let include = format!("include:\n  - local: {GITLAB_JOB}\n");
        let pipeline = CiFile::read(root, GITLAB_PIPELINE, &include)?;
        match &pipeline.present {
            None => plan.files.push(pipeline),
            Some(theirs) if theirs.contains(GITLAB_JOB) => {}
            Some(_) => plan.warnings = vec![
                format!("the gate does not run until you add `- local: {GITLAB_JOB}` under `include:` in {GITLAB_PIPELINE}"),
                "a merge request then has one pipeline: check that your jobs' `rules` and `only`, and your own `workflow`, allow it".to_owned(),
            ],
        }
        Ok(plan)
    }

    pub(super) fn install(self, repo: &Repo, done: &mut Installed) -> Result<()> {
        let mut written = Vec::new();
        for CiFile { name, path, present, wanted } in self.files {
            match present {
                None => {
                    disk::replace(&path, wanted.as_bytes(), 0o666)?;
                    done.changes.push(format!("{name}: written"));
                    written.push(repo.shown(&path));
                }
                Some(theirs) if theirs != wanted => done.warnings.push(format!(
                    "{name} differs from what would be written, and was left as it is; delete it to get the new one"
                )),
                Some(_) => {}
            }
        }
        if !written.is_empty() {
            let why = "land these on the trunk, then make the gate a required check";
            done.next.insert(0, Next::new(why, ["git", "add"]).with(written));
        }
        done.warnings.extend(self.warnings);
        Ok(())
    }
}

impl CiFile {
    fn read(root: &Path, name: &'static str, wanted: &str) -> Result<CiFile> {
        let path = disk::inside(root, Path::new(name))?;
        let present = disk::read(&path, limits::FILE)?.map(|it| text::with_lf(decode::lossy(&it)));
        if present.is_none() && path.symlink_metadata().is_ok() {
            return Err(Error::new(format!(
                "{name} is not a file; move it away, and run init again"
            )));
        }
        Ok(CiFile { name, path, present, wanted: wanted.to_owned() })
    }
}

/// The trunk's name on the forge, which is without the remote's.
fn trunk(repo: &Rc<Repo>) -> Result<String> {
    let name = Head::find(repo, None)?.trunk(repo, TrunkChoice::AsHeadSays)?;
    let remote = format!("{}/", repo.remote_of(&name));
    Ok(name.strip_prefix(&remote).unwrap_or(&name).to_owned())
}

/// A YAML string for a workflow's `branches`, in which `+` and `!` have a meaning.
fn branch_filter(branch: &str) -> String {
    serde_json::Value::from(branch.replace('+', "\\+").replace('!', "\\!")).to_string()
}
