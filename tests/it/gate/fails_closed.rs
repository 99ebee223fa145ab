//! What cannot be read lets nothing through.

use super::*;

#[test]
fn a_typo_on_the_trunk_stops_everything_except_its_repair() {
    let repo = Repo::shop_with(INDEPENDENT);
    let sound = repo.read(SETTINGS);
    repo.work().pass("shop-1").trunk_sets(&sound.replace("independent", "independant"));
    repo.gate().exits(2).says("independant").says("in a change that does nothing else");

    repo.git("switch -qc repair main");
    repo.write(SETTINGS, "").commit("Repair").gate().exits(3).says("unreviewed");
    // The repair is judged by the last readable settings, not by its own.
    repo.pass("--no-item --reviewer author").gate().exits(3).says("not independent");
    repo.pass("--no-item").gate().exits(0);
    repo.write("more", "").commit("And more").gate().exits(2);
}

#[test]
fn a_change_that_breaks_the_settings_is_warned_of() {
    let repo = Repo::worked();
    repo.write(SETTINGS, "push = 'REQUIRE'").commit("Gate (shop-1)");
    repo.gate().says("once this lands, the gate will refuse");
}

#[test]
fn a_damaged_item_blocks_and_an_absent_one_is_not_checked() {
    let repo = Repo::worked();
    repo.pass("shop-1");
    let reworded = with(bead("shop-1"), json!({ "description": "Do much more." })).to_string();
    repo.write(EXPORT, reworded.replace('}', ",}")).commit("Tear the line");
    repo.gate().exits(3).says("the assignment of shop-1 cannot be read");
    repo.on_main(|repo| repo.beads(&[bead("shop-2")])).git("reset -q --hard HEAD^");
    repo.git("rebase -q main");
    repo.gate().exits(0).says("assignment not checked");
}

#[test]
fn a_torn_rejection_still_blocks() {
    let repo = Repo::worked();
    repo.pass("shop-1").reject("shop-1 --reviewer sue");
    let tear = r"git notes --ref=review-brief show | sed '/ISSUES/s/.\{60\}$//' > ../torn";
    repo.sh(&format!("{tear} && git notes --ref=review-brief add -f -F ../torn")).exits(0);
    repo.gate().exits(3).says("is damaged");
}

#[test]
fn an_explicit_range_with_no_commits_warns() {
    Repo::worked().run("status --require --since HEAD").exits(0).says("nothing was checked");
}

#[test]
fn a_cited_file_that_cannot_be_read_is_an_error_and_not_a_bad_citation() {
    let repo = Repo::worked();
    repo.sh("rm .git/objects/$(git rev-parse HEAD:src/cart/cart.py | sed 's|..|&/|')").exits(0);
    let verdict = "verdict shop-1 -m 'REVIEW ISSUES: no' --finding 'src/cart/cart.py:3: Wrong.'";
    repo.run(verdict).exits(2).says("cat-file");
}
