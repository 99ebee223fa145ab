//! What the team does with git, all in the author's clone.
//!
//! Every line written is new. An operation that meets a conflict is taken back, and the history
//! goes on. Ann lands a branch only when the gate lets it through.

use std::fs;

use crate::oracle::TrunkMove;
use crate::range::Tree;
use crate::repos::{AUTHOR, ITEMS};
use crate::team::{Step, Stop, Team};

impl Team {
    pub fn commit(&mut self) -> Step {
        for _ in 0..self.rng.usize(1..=2) {
            self.edit();
        }
        self.save(&[])
    }

    pub fn amend(&mut self) -> Step {
        self.edit();
        self.save(&["--amend"])
    }

    pub fn reword(&mut self) -> Step {
        let item = if self.range.items().is_empty() { self.rng.choice(ITEMS) } else { None };
        let subject = item.map_or("Reworded".into(), |item| format!("Reworded ({item})"));
        self.git(&["commit", "-q", "--amend", "--allow-empty", "-m", &subject]);
        Ok(())
    }

    pub fn squash(&mut self) -> Step {
        self.git(&["reset", "-q", "--soft", &self.range.history[0].clone()]);
        self.save(&[])
    }

    pub fn rebase(&mut self) -> Step {
        self.tom_commits();
        self.repos.attempt(&["rebase", "-q", "main"]);
        Ok(())
    }

    pub fn merge_trunk(&mut self) -> Step {
        self.tom_commits();
        self.repos.attempt(&["merge", "-q", "-m", "Merge the trunk", "main"]);
        Ok(())
    }

    /// Moves all of the commits, or one, to a new branch. The old branch is often deleted.
    pub fn cherry_pick(&mut self) -> Step {
        let old = self.branch();
        let commits = if self.chance(60) { format!("main..{old}") } else { self.any_commit() };
        self.new_branch("main");
        if self.repos.attempt(&["cherry-pick", "--no-merges", &commits]) && self.chance(60) {
            self.delete_branch(&old);
        }
        Ok(())
    }

    /// Tom needs one commit on the trunk at once, and Ann rebases on that.
    pub fn backport(&mut self) -> Step {
        let commit = self.any_commit();
        self.on_trunk(|team| team.repos.attempt(&["cherry-pick", &commit]));
        self.repos.attempt(&["rebase", "-q", "main"]);
        Ok(())
    }

    pub fn revert_commit(&mut self) -> Step {
        let commit = self.any_commit();
        self.repos.attempt(&["revert", "--no-edit", &commit]);
        Ok(())
    }

    pub fn drop_part(&mut self) -> Step {
        let range = self.range.clone();
        if let Some(hunk) = self.rng.choice(range.hunks())
            && self.chance(50)
        {
            let (old, mut lines) =
                (&range.base.files[hunk.path], range.head.files[hunk.path].clone());
            lines.retain(|line| !hunk.added.contains(line));
            let above = old.iter().take_while(|line| Some(*line) != hunk.removed.first()).last();
            let at = lines.iter().position(|line| Some(line) == above).map_or(0, |index| index + 1);
            lines.splice(at..at, hunk.removed.iter().cloned());
            self.repos.write(hunk.path, &lines);
        } else if let Some(path) = self.rng.choice(range.changed_paths())
            && (range.creates(path) || range.hunks().iter().any(|hunk| hunk.path == path))
        {
            self.git(&["restore", "--source", &range.history[0], path]);
        }
        let how: &[&str] = if self.chance(50) { &["--amend"] } else { &[] };
        self.save(how)
    }

    pub fn rename_file(&mut self) -> Step {
        let (old, new) = (self.any_file(), self.unique("src/moved") + ".py");
        self.git(&["mv", &old, &new]);
        self.save(&[])
    }

    /// Renames the branch, and often rewrites it too, so that only its edits tie it to its records.
    pub fn rename_branch(&mut self) -> Step {
        let name = self.unique("topic");
        self.git(&["branch", "-m", &name]);
        *self.branches.last_mut().unwrap() = name;
        if self.chance(60) {
            self.edit();
            self.squash()?;
        }
        Ok(())
    }

    pub fn stack(&mut self) -> Step {
        self.new_branch("HEAD");
        self.commit()
    }

    pub fn turn_to_other_work(&mut self) -> Step {
        if self.branches.len() > 1 && self.chance(70) {
            self.branches.rotate_right(1);
            self.git(&["switch", "-q", &self.branch()]);
            return Ok(());
        }
        self.new_branch("main");
        self.edit();
        self.commit()
    }

    /// Lands the branch. That is often reverted, and then all or half of it is tried again.
    pub fn land(&mut self) -> Step {
        let landed = self.branch();
        if !self.merge_into_trunk()? {
            return Ok(());
        }
        let before = self.oracle.trunk_moves.last().unwrap().from.clone();
        if self.chance(50) {
            let change =
                self.git(&["commit-tree", "-m", "All that landed", "-p", &before, "main^{tree}"]);
            self.revert_landing(&change)?;
            self.apply_again(&change)?;
        } else {
            self.turn_to_other_work()?;
        }
        self.delete_branch(&landed);
        Ok(())
    }

    /// Reverts on a branch with a review of its own or, failing that, straight on the trunk.
    fn revert_landing(&mut self, change: &str) -> Step {
        let revert = ["revert", "--no-edit", change];
        if self.chance(30) {
            self.new_branch("main");
            self.repos.attempt(&revert);
            self.take("open a revert", |_| Ok(()))?;
            if !self.range.is_empty() {
                self.take("pass the revert", Self::pass)?;
            }
            if self.answer.may_land && self.merge_into_trunk()? {
                return Ok(());
            }
        }
        self.on_trunk(|team| team.repos.attempt(&revert));
        Ok(())
    }

    fn apply_again(&mut self, change: &str) -> Step {
        if self.chance(40) {
            self.tom_commits();
        }
        self.new_branch("main");
        self.repos.attempt(&["cherry-pick", "--no-commit", change]);
        self.save(&[])?;
        if self.chance(50) {
            self.read_range()?;
            self.drop_part()?;
        }
        Ok(())
    }

    fn merge_into_trunk(&mut self) -> Result<bool, Stop> {
        // GitHub never fast-forwards.
        let ways = &["--ff", "--no-ff", "--squash"][usize::from(self.repos.has_approvals)..];
        let (branch, how) = (self.branch(), *self.rng.choice(ways).unwrap());
        let base = self.repos.tip("main");
        let has_landed = self.on_trunk(|team| {
            let merged = team.repos.attempt(&["merge", "-q", how, "-m", "Land", &branch]);
            if merged && how == "--squash" {
                team.git(&["commit", "-q", "--allow-empty", "-m", "Land"]);
            }
            merged
        });
        if has_landed && self.repos.has_approvals {
            self.record_merge(&branch, &base)?;
        }
        Ok(has_landed)
    }

    fn tom_commits(&mut self) {
        self.on_trunk(|team| {
            if team.chance(10) {
                let (old, new) = (team.any_file(), team.unique("src/moved") + ".py");
                team.git(&["mv", &old, &new]);
            } else {
                team.edit();
            }
            team.git(&["commit", "-qam", "Other work", "--author", "tom <tom@example.com>"]);
            true
        });
    }

    /// Does something on the trunk. If that worked, publishes it and tells the oracle.
    fn on_trunk(&mut self, action: impl FnOnce(&mut Self) -> bool) -> bool {
        let from = self.repos.tip("main");
        self.git(&["switch", "-q", "main"]);
        let worked = action(self);
        if worked {
            self.git(&["push", "-q", "origin", "main"]);
            let commit = self.repos.tip("main");
            let (before, after) =
                (Tree::read(&mut self.repos, &from), Tree::read(&mut self.repos, &commit));
            self.oracle.trunk_moves.push(TrunkMove { from, commit, before, after });
        }
        self.git(&["switch", "-q", &self.branch()]);
        worked
    }

    /// Makes a new file, or replaces, adds or removes a line: anywhere, or near one that the branch
    /// has added.
    fn edit(&mut self) {
        if self.chance(12) {
            let (path, lines) =
                (self.unique("src/new") + ".py", [(); 5].map(|()| self.unique("line")));
            self.repos.write(&path, &lines);
            self.git(&["add", &path]);
            return;
        }
        let path = self.any_file();
        let text = fs::read_to_string(self.repos.root.join(AUTHOR).join(&path)).unwrap();
        let mut lines: Vec<String> = text.lines().map(Into::into).collect();
        let added = self.range.added_lines();
        let at = match lines.iter().position(|line| added.contains(&(&path, line))) {
            Some(at) if self.chance(40) => (at + self.rng.usize(..4)).min(lines.len() - 1),
            _ => self.rng.usize(..lines.len()),
        };
        match self.rng.u8(..10) {
            0 if lines.len() > 3 => drop(lines.remove(at)),
            0..4 => lines.insert(at, self.unique("line")),
            _ => lines[at] = self.unique("line"),
        }
        self.repos.write(&path, &lines);
    }

    /// Commits the working tree, under a subject that may name an item.
    fn save(&mut self, how: &[&str]) -> Step {
        let mut subject = self.unique("Work");
        if self.chance(30) {
            subject += &format!(" ({})", self.rng.choice(ITEMS).unwrap());
        }
        self.git(&[&["commit", "-qa", "--allow-empty", "-m", &subject], how].concat());
        Ok(())
    }

    fn new_branch(&mut self, start: &str) {
        let name = self.unique("topic");
        self.git(&["switch", "-qc", &name, start]);
        self.branches.push(name);
    }

    fn delete_branch(&mut self, name: &str) {
        self.git(&["branch", "-qD", name]);
        self.branches.retain(|branch| branch != name);
    }

    fn any_commit(&mut self) -> String {
        self.rng.choice(&self.range.commits).unwrap().id.clone()
    }

    fn any_file(&mut self) -> String {
        let entries = fs::read_dir(self.repos.root.join(AUTHOR).join("src")).unwrap();
        let mut paths: Vec<_> =
            entries.map(|entry| format!("src/{}", entry.unwrap().file_name().display())).collect();
        paths.sort();
        self.rng.choice(paths).unwrap()
    }

    fn git(&mut self, args: &[&str]) -> String {
        self.repos.git(AUTHOR, args)
    }
}
