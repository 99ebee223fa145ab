//! A command that is printed for the user to run.

use schemars::JsonSchema;
use serde::Serialize;

/// A command worth running next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Next {
    pub why: String,
    pub argv: Vec<String>,
}

impl Next {
    pub fn new(why: impl Into<String>, argv: impl IntoIterator<Item = impl Into<String>>) -> Next {
        Next { why: why.into(), argv: argv.into_iter().map(Into::into).collect() }
    }

    /// A `git review-brief` command.
    pub fn ours(why: impl Into<String>, args: impl IntoIterator<Item = impl Into<String>>) -> Next {
        Next::new(why, ["git", "review-brief"]).with(args)
    }

    pub fn is_ours(&self) -> bool {
        self.argv.iter().take(2).eq(["git", "review-brief"])
    }

    /// Adds arguments. In one of our commands they go before the paths.
    pub fn with(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Next {
        let paths = self.argv.iter().position(|word| word == "--").filter(|_| self.is_ours());
        let end = paths.unwrap_or(self.argv.len());
        self.argv.splice(end..end, args.into_iter().map(Into::into));
        self
    }

    /// Adds `-- PATH…`, unless there is no path.
    pub fn on_paths(mut self, paths: impl IntoIterator<Item = impl ToString>) -> Next {
        let mut paths = paths.into_iter().map(|path| path.to_string()).peekable();
        self.argv.extend(paths.peek().map(|_| "--".to_owned()));
        self.argv.extend(paths);
        self
    }

    /// The command as a POSIX shell reads it.
    pub fn command_line(&self) -> String {
        let plain = |c: char| c.is_ascii_alphanumeric() || "@%_+=:,./-".contains(c);
        let quoted = |word: &String| match !word.is_empty() && word.chars().all(plain) {
            true => word.clone(),
            false => format!("'{}'", word.replace('\'', r"'\''")),
        };
        self.argv.iter().map(quoted).collect::<Vec<_>>().join(" ")
    }
}
