//! beo's isolated worktrees: the tracker that they share, and how they are merged and removed.

use std::path::PathBuf;

use super::words::word_for;
use crate::change::Trees;
use crate::git::Stage;
use crate::integrations::protocols::protocol::Checkout;
use crate::model::verdict::Route;
use crate::support::next::Next;

/// The main checkout, if this worktree's `.beads` is a link to the one there.
pub fn shared_checkout(trees: &Trees) -> Option<PathBuf> {
    trees.repo.as_ref()?.links_to_main_checkout(".beads")
}

/// The commands that `beo_worktree.py` runs after this route.
pub fn steps(route: Route, id: &str, checkout: &Checkout) -> Vec<Next> {
    let reason = match route {
        Route::Accept => "accepted",
        Route::Fix | Route::Rework => "repair",
        Route::CannotDeliver | Route::Abandoned => word_for(route),
        _ => return Vec::new(),
    };
    let merges = route == Route::Accept;
    let (merge, remove) = (
        "merge the worktree's branch",
        if merges { "remove the worktree" } else { "remove the worktree, and discard its work" },
    );
    let repo = &checkout.change.repo;
    let (Some(main), Some(worktree), Some(branch)) =
        (repo.main_checkout(), repo.root(), checkout.branch)
    else {
        // Not run from the worktree: only beo's own script knows where it is.
        let script = |why, verb| Next::new(why, ["beo_worktree.py", verb, "--issue", id]);
        let cleanup = script(remove, "cleanup").with(["--reason", reason]);
        return merges.then(|| script(merge, "merge")).into_iter().chain([cleanup]).collect();
    };
    let (main, worktree) = (main.to_string_lossy(), worktree.to_string_lossy());
    let git = |why: &str, folder: &str| Next::new(why, ["git", "-C", folder]);
    let mut steps = Vec::new();
    // A merge takes only commits, and the removal after it would destroy the rest.
    let uncommitted = checkout.change.reviewable_files().filter(|it| it.stage != Stage::Committed);
    if merges && uncommitted.count() > 0 {
        let excluded =
            checkout.change.left_out.iter().map(|file| format!(":(exclude,literal){}", file.path));
        steps.push(
            git("stage the reviewed work", &worktree)
                .with(["add", "--all", "--", "."])
                .with(excluded),
        );
        steps.push(git("commit it", &worktree).with(["commit", "-m", &format!("Finish {id}")]));
    }
    if merges {
        let message = format!("merge beo worktree {id}");
        steps.push(git(merge, &main).with(["merge", "--no-ff", branch, "-m", &message]));
    }
    steps.push(git(remove, &main).with(["worktree", "remove", "--force", &worktree]));
    steps.push(git("forget the worktree", &main).with(["worktree", "prune"]));
    steps.push(git("delete its branch", &main).with(["branch", "-D", branch]));
    steps
}
