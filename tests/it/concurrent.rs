//! Records that do not know of each other. No answer may depend on their ids or their clocks.

use std::process::Stdio;

use crate::beo;
use crate::harness::*;
use crate::reviews::{TOTAL, finding, reviewed, sidecar};

/// Records what `one` and `other` do as if in two clones, and then gives the repository both.
fn apart(repo: &Repo, one: impl FnOnce(), other: impl FnOnce()) {
    let before = repo.git(&format!("for-each-ref --format='%(objectname)' {NOTES}"));
    one();
    repo.git(&format!("update-ref refs/notes/remotes/one/review-brief-aside {NOTES}"));
    match before.as_str() {
        "" => repo.git(&format!("update-ref -d {NOTES}")),
        tip => repo.git(&format!("update-ref {NOTES} {tip}")),
    };
    other();
    repo.git(
        "update-ref refs/notes/remotes/one/review-brief refs/notes/remotes/one/review-brief-aside",
    );
}

#[test]
fn a_finding_is_closed_only_by_a_verdict_that_saw_it_raised() {
    let repo = reviewed("");
    let raise = || {
        drop(repo.review("shop-1", sidecar("SHIP-WITH-FIXES", &[finding("IMPORTANT", TOTAL, 10)])))
    };
    raise();
    let resolve = || {
        let id = repo.json("shop-1")["open_findings"][0]["id"].clone();
        let answer = json!({ "prior_findings": [{ "id": id, "status": "resolved" }] });
        let verdict = repo.write("fix", "").review("shop-1", with(sidecar("SHIP", &[]), answer));
        assert_eq!(verdict["resolved"], json!([id]));
    };
    apart(&repo, raise, resolve);
    assert_eq!(column(&repo.json("log shop-1")["open_findings"], "line"), ["10"]);
    repo.commit("Fix").pass("shop-1").is("rejected").pass("shop-1 --resolved all").is("passed");
}

#[test]
fn a_failed_check_stands_until_a_run_follows_it() {
    let repo = reviewed("verify = ['test -e ../ok']");
    let fail = || {
        repo.run("verify shop-1").exits(1);
        repo.review("shop-1", "REVIEW FINDINGS: it fails");
    };
    apart(&repo, fail, || drop(repo.write("../ok", "").run("verify shop-1").exits(0)));
    assert_eq!(repo.json("shop-1")["checks"][0]["outcome"], "failed");
    repo.run("verify shop-1").exits(0);
    assert_eq!(repo.json("shop-1")["checks"][0]["outcome"], "passed");
}

#[test]
fn status_names_several_passes_in_their_order() {
    let (repo, reviewers) = (Repo::worked(), ["c", "a", "e", "b", "d"]);
    for (place, reviewer) in reviewers.iter().enumerate() {
        repo.pass(&format!("shop-1 --reviewer {reviewer}"))
            .run("status")
            .says(&format!("passed by {} in", reviewers[..=place].join(", ")));
    }
}

#[test]
fn a_slow_writer_is_waited_for() {
    let repo = Repo::worked();
    // The first to take each of the two refs holds it far longer than git itself would wait.
    let hook = "#!/bin/sh\n[ \"$1\" = prepared ] && mkdir ~/held-$(cut -d/ -f2) 2>/dev/null && sleep 4\nexit 0\n";
    repo.script(".git/hooks/reference-transaction", hook);
    repo.sh("for n in 1 2; do git review-brief verdict shop-1 -m 'REVIEW PASSED:' || echo FAILED & done; wait").never_says("FAILED").never_says("warning");
    assert_eq!(repo.records().len(), 2);
}

#[test]
fn a_run_outlives_another_of_the_same_change() {
    let repo = Repo::worked();
    repo.script("../quick", "#!/bin/sh\ntouch ~/first\nuntil [ -e ~/second ]; do sleep 0.05; done\necho REVIEW PASSED:\n");
    repo.script("../slow", "#!/bin/sh\ntouch ~/second\nuntil [ -e ~/repo/more ]; do sleep 0.05; done\necho REVIEW ISSUES:\n");
    let run = "git review-brief run shop-1 --timeout 120 --command";
    repo.sh(&format!("({run} ~/quick; touch ~/first more) & until [ -e ~/first ]; do sleep 0.05; done; {run} ~/slow")).exits(0).says("moved on");
    assert_eq!(column(&json!(repo.records()), "route"), ["accept", "fix"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_writer_that_waited_for_the_lock_does_not_write_an_older_verdict() {
    let repo = beo::ticketed(json!({}));
    let before = repo.reject("shop-1").read(beo::STATE);
    let path = repo.dir.join(beo::STATE).with_extension("lock");
    let lock = std::fs::File::create(&path).unwrap();
    lock.lock().unwrap();
    let mut command = repo.command(BINARY);
    let writer = command
        .args(["report", "shop-1", "--format=beo", "--write"])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // Until it has been executed in full, it has this process's files.
    eventually(|| repo.read(format!("/proc/{}/cmdline", writer.id())).contains("--write"));
    eventually(|| {
        let open = std::fs::read_dir(format!("/proc/{}/fd", writer.id())).unwrap().flatten();
        open.filter_map(|file| file.path().read_link().ok()).any(|file| file == path)
    });
    repo.reject("shop-1");
    lock.unlock().unwrap();
    Ran::from(writer.wait_with_output().unwrap()).exits(2).says("nothing was written");
    assert_eq!(repo.read(beo::STATE), before);
}
