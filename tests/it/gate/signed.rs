//! With `signers`, only a listed key lets code through.

use proptest::prelude::*;
use sha2::{Digest, Sha256};

use crate::harness::*;

/// The shop, whose trunk lists the keys of `author`, `sue` and `bob`. There is a key for `eve` too.
pub fn with_signers(require: &str) -> Repo {
    let repo = Repo::shop_with(&format!("[require]\nsigners = 'signers'\n{require}"));
    let script = r#"for name in author sue bob eve; do
        ssh-keygen -q -t ed25519 -N '' -f ~/$name
        [ $name = eve ] || echo "$name@example.com $(cat ~/$name.pub)"
    done"#;
    let signers = repo.sh(script).exits(0).out;
    repo.on_main(|repo| repo.write("signers", signers)).git("merge -q main");
    repo.git("config --global gpg.format ssh");
    repo.work();
    repo
}

impl Repo {
    pub fn with_key(&self, name: &str) -> &Repo {
        self.git(&format!("config user.signingKey '~/{name}'"));
        self
    }
}

/// Makes `record` the only one in the ledger, with the id that its content calls for.
fn forge(repo: &Repo, mut record: Value) {
    record.as_object_mut().unwrap().remove("id");
    record.sort_all_objects();
    let hash = Sha256::digest(record.to_string());
    record["id"] = hash[..16].iter().map(|byte| format!("{byte:02x}")).collect::<String>().into();
    repo.write("../forged", format!("REVIEW PASSED: shop-1\t{record}\n"));
    repo.git(&format!("update-ref -d {NOTES}"));
    repo.git("notes --ref=review-brief add -F ../forged");
}

#[test]
fn a_listed_key_passes_by_default_and_names_the_reviewer() {
    let repo = with_signers("");
    repo.with_key("sue").pass("shop-1 --reviewer somebody-else");
    repo.run("status --require").exits(0).says("passed by sue");
}

#[test]
fn no_key_or_an_unlisted_one_passes_nothing_and_still_rejects() {
    let repo = with_signers("");
    repo.run("verdict shop-1 -S -m 'REVIEW PASSED: x'").exits(2).says("user.signingKey");
    repo.run("verdict shop-1 -m 'REVIEW PASSED: x'").says("only a record signed");
    repo.is("pending").run("status").says("it is not signed");
    repo.with_key("eve").pass("shop-1").is("pending").run("status").says("does not list");
    repo.with_key("sue").pass("shop-1").is("passed").git("config --unset user.signingKey");
    repo.reject("shop-1 --reviewer bob").is("rejected");
    // A name proves nothing, so this is not bob changing his mind.
    repo.pass("shop-1 --reviewer bob").is("rejected");
}

#[test]
fn a_change_cannot_list_its_own_key() {
    let repo = with_signers("");
    repo.sh("echo \"eve@example.com $(cat ~/eve.pub)\" >> signers").exits(0);
    repo.commit("Add me (shop-1)").with_key("eve").pass("shop-1").is("pending");
    repo.write("more", "").commit("More (shop-1)").pass("shop-1 --since HEAD^");
    repo.run("status --require --since HEAD^").exits(3).says("does not list");
}

#[test]
fn a_key_that_has_expired_or_been_removed_passes_nothing() {
    for replacement in ["sue@example.com valid-before=\"20200101\" ", "# "] {
        let repo = with_signers("");
        repo.with_key("sue").pass("shop-1").is("passed");
        repo.on_main(|repo| repo.edit("signers", "sue@example.com ", replacement)).is("pending");
    }
}

#[test]
fn one_key_is_one_reviewer_and_the_authors_is_not_independent() {
    let repo = with_signers("reviewers = 2\nindependent = true");
    repo.with_key("sue").pass("shop-1 --reviewer a").pass("shop-1 --reviewer b").is("pending");
    repo.with_key("author").pass("shop-1 --reviewer bob").is("pending");
    repo.with_key("bob").pass("shop-1").is("passed");
}

#[test]
fn a_signature_fits_no_edited_record_and_no_other_change() {
    let repo = with_signers("");
    let signed = repo.with_key("sue").pass("shop-1").records().remove(0);
    forge(&repo, signed.clone());
    repo.is("passed");
    forge(&repo, with(signed.clone(), json!({ "override": "edited" })));
    repo.is("pending").run("status").says("not one that sue@example.com made for this record");

    repo.write("sneak", "").commit("More (shop-1)").git(&format!("update-ref -d {NOTES}"));
    let other = repo.with_key("eve").pass("shop-1").records().remove(0);
    forge(&repo, with(other, json!({ "signature": signed["signature"] })));
    repo.is("pending");
    forge(&repo, signed);
    repo.is("stale");
}

#[test]
fn an_earlier_pass_that_is_added_again_does_not_clear_a_rejection() {
    let repo = with_signers("");
    let pass = repo.with_key("sue").pass("shop-1").git("notes --ref=review-brief show");
    repo.reject("shop-1")
        .write("../pass", pass)
        .git("notes --ref=review-brief add -F ../pass main");
    repo.is("rejected");
}

#[test]
fn checks_count_only_when_signed() {
    let repo = with_signers("");
    repo.with_key("sue").pass("shop-1");
    repo.on_main(|repo| repo.write(SETTINGS, "verify = ['true']\n[require]\nsigners = 'signers'"));
    repo.git("merge -q main");
    repo.with_key("eve").run("verify shop-1");
    repo.is("pending").with_key("author").run("verify shop-1").exits(0);
    repo.is("passed");
}

#[test]
fn the_signers_file_is_read_as_people_save_it() {
    let repo = with_signers("");
    repo.with_key("sue").pass("shop-1");
    let windows = format!("\u{feff}{}", repo.read("signers").replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.into_bytes(), utf16] {
        repo.on_main(|repo| repo.write("signers", saved)).is("passed");
    }
}

#[test]
fn no_damage_to_a_signature_passes_or_panics() {
    let repo = with_signers("");
    let signed = repo.with_key("sue").pass("shop-1").records().remove(0);
    let signature = signed["signature"].as_str().unwrap();
    let inside = signature.find('\n').unwrap() + 1..signature.find("-----END").unwrap() - 4;
    let outcome = seeded(12).run(&(inside, "[A-Zé\0!]{1,3}"), |(at, junk)| {
        let damaged = format!("{}{junk}{}", &signature[..at], &signature[at..]);
        forge(&repo, with(signed.clone(), json!({ "signature": damaged })));
        prop_assert_eq!(repo.run("status --require").code, 3);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn the_manuals_set_up_signs_and_its_server_hook_keeps_every_record() {
    let repo = Repo::empty();
    let page = repo.read(format!("{ROOT}/docs/signing.md"));
    let blocks = crate::manual::blocks(&page, "sh");
    let key = "mkdir ~/.ssh && ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519";
    repo.sh(&format!("set -e\n{key}\n{}{}", blocks[0], blocks[1])).exits(0);
    repo.write(SETTINGS, &crate::manual::blocks(&page, "toml")[0]).commit("Require signatures");
    repo.publish().script("../origin.git/hooks/update", &blocks[2]).git("switch -qc work");
    repo.write("a", "").commit("Work").pass("--no-item").is("passed").run("sync").exits(0);
    repo.reject("--no-item").run("sync").exits(0);

    repo.git("notes --ref=review-brief remove");
    for refspec in [NOTES.to_owned(), format!("+{NOTES}~2:{NOTES}"), format!(":{NOTES}")] {
        repo.sh(&format!("git push origin {refspec}")).exits(1).says("would drop review records");
    }
}

#[test]
fn the_author_is_known_by_any_name_of_their_key() {
    for script in [
        "sed -i 's/^author@/me@home.org,author@/' signers",
        "sed -i '1{h;s/^author@example.com/me@home.org/;G}' signers",
        "sed -i 's/^author@/*@/' signers",
    ] {
        let repo = with_signers("independent = true");
        repo.on_main(|repo| {
            repo.sh(script).exits(0);
            repo
        });
        repo.with_key("author").pass("shop-1").is("pending");
        repo.with_key("sue").pass("shop-1").is("passed");
    }
}

#[test]
fn an_unsigned_pass_hides_no_rejection_and_approves_nothing() {
    let repo = with_signers("");
    repo.with_key("sue").reject("shop-1").git("config --unset user.signingKey");
    repo.pass("shop-1 --reviewer sue@example.com");
    repo.run("feedback").says("REVIEW ISSUES").never_says("REVIEW PASSED").says("left out");
    repo.run("report --format github").says("\"COMMENT\"").says("no good signature");
}

#[test]
fn a_key_on_two_lines_signs_under_the_name_that_may() {
    let repo = with_signers("");
    let key = repo.read("../eve.pub");
    let list = |line: String| {
        repo.on_main(|repo| repo.write("signers", repo.read("signers") + &line));
    };
    list(format!("old@example.com namespaces=\"git\" {key}"));
    repo.with_key("eve").pass("shop-1").is("pending");
    list(format!("eve@example.com namespaces=\"git-review-brief\" {key}"));
    repo.is("passed").run("status").says("passed by eve");
    repo.run("doctor").says("lists your key, for eve@example.com");
    repo.run("verdict shop-1 -m 'REVIEW ISSUES: no'").exits(0).never_says("old@");
}

#[test]
fn an_old_openssh_is_named_as_the_cause() {
    let repo = with_signers("");
    repo.with_key("sue").pass("shop-1").git("config gpg.ssh.program \"$HOME/old\"");
    for fault in ["kill -KILL $$", "echo 'Invalid \"verify-time\" option' >&2; exit 255"] {
        let script = format!("#!/bin/sh\n[ $2 = sign ] && exec ssh-keygen \"$@\"\n{fault}\n");
        repo.script("../old", &script).is("pending");
        for command in ["status", "doctor"] {
            repo.run(command).says("needs OpenSSH 9.1 or later").never_says("does not list");
        }
    }
}

#[test]
fn the_default_key_command_names_a_key_in_the_agent() {
    let repo = with_signers("");
    for (command, why) in
        [("false", "failed"), ("echo x", "printed no"), ("no-such", "cannot start")]
    {
        repo.git(&format!("config gpg.ssh.defaultKeyCommand '{command}'"));
        let refused = repo.run("verdict shop-1 -S -m 'REVIEW PASSED: x'").exits(2);
        refused.says(&format!("gpg.ssh.defaultKeyCommand {why}"));
    }
    repo.git("config gpg.ssh.defaultKeyCommand 'ssh-add -L'");
    let review = "ssh-add ~/sue && git review-brief verdict shop-1 -m \"REVIEW PASSED: x\"";
    repo.sh(&format!("ssh-agent -a ~/agent sh -c '{review}'")).exits(0);
    repo.run("status --require").exits(0).says("passed by sue");
}
