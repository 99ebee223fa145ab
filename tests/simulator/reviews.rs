//! What the team records: passes, rejections, waivers and replies.
//!
//! People record in the reviewers' clone, and `sync` brings that to Ann at once. The agent and Ann
//! record in hers. Anybody may try to close any finding; the oracle knows who has the right. It
//! hears only of what was recorded.

use serde_json::{Value, json};

use crate::oracle::{Finding, Who};
use crate::range::Range;
use crate::repos::{AUTHOR, REVIEWERS};
use crate::team::{Step, Stop, Team};

impl Team {
    pub fn pass(&mut self) -> Step {
        let by = if self.chance(if self.repos.independent { 6 } else { 30 }) {
            Who::Author
        } else {
            self.any_reviewer()
        };
        let read = self.part_to_read();
        if self.verdict(by, &read, None)?.is_some() {
            self.oracle.pass(by, &self.range, &read);
        }
        Ok(())
    }

    /// Each edited file is passed by itself, by anybody, and now and then one is forgotten.
    pub fn pass_file_by_file(&mut self) -> Step {
        let (range, mut passed) = (self.range.clone(), 0);
        for path in range.edited_paths() {
            let (by, read) = (self.any_reviewer(), range.of_file(path));
            if self.chance(85) && self.verdict(by, &read, None)?.is_some() {
                self.oracle.pass(by, &range, &read);
                passed += usize::from(self.oracle.is_enough_for(by, path));
            }
        }
        if passed == range.changed_paths().len() && self.oracle.objectors.is_empty() {
            self.oracle.pass_in_parts(&range);
        }
        Ok(())
    }

    pub fn reject(&mut self) -> Step {
        let (by, read) = (self.any_reviewer(), self.part_to_read());
        let line = if self.chance(50) || by == Who::Agent {
            self.rng.choice(read.added_lines())
        } else {
            None
        };
        let cited = line.map(|(path, line)| (path.clone(), line.clone()));
        let place = line.map(|(path, line)| {
            (
                path.clone(),
                read.head.files[path].iter().take_while(|other| *other != line).count() + 1,
            )
        });
        let objection = Objection { text: self.unique("Defect"), place };
        let Some(output) = self.verdict(by, &read, Some(&objection))? else { return Ok(()) };

        let raised = output["findings"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|finding| finding["carried"] != true);
        let mut ids = raised.filter_map(|finding| finding["id"].as_str().map(String::from));
        let id =
            ids.find(|id| self.oracle.findings.iter().all(|known| known.id.as_ref() != Some(id)));
        self.repos.note(&format!("#   -> raises {}", id.as_deref().unwrap_or("no new id")));
        // A structured review that cites the line of an open finding only rewords that one.
        let is_new = id.is_some() || by != Who::Agent;
        let work = self.range.clone();
        self.oracle.reject(is_new.then_some(Finding {
            id,
            by,
            work,
            read,
            cited,
            is_closed: false,
            resolved_on: vec![],
        }));
        Ok(())
    }

    pub fn waive(&mut self) -> Step {
        let Some(id) = self.rng.choice(self.open_ids()) else { return Ok(()) };
        let by = self.rng.choice([Who::Person("sue"), Who::Person("bob"), Who::Author]).unwrap();
        if self
            .record(by, &["waive", &id, "-m", "It can wait.", "--reviewer", name(by)], "")?
            .is_some()
        {
            self.oracle.dismiss(by, &id);
        }
        Ok(())
    }

    pub fn reply(&mut self) -> Step {
        let Some(id) = self.rng.choice(self.open_ids()) else { return Ok(()) };
        self.record(Who::Author, &["reply", &id, "-m", "The caller sees to that."], "").map(drop)
    }

    /// Records a pass, or a rejection with its objection. Either may also answer earlier findings.
    fn verdict(
        &mut self,
        by: Who,
        read: &Range,
        objection: Option<&Objection>,
    ) -> Result<Option<Value>, Stop> {
        let answers = self.chance(if objection.is_some() { 25 } else { 55 });
        let ids = if answers { self.open_ids() } else { Vec::new() };
        let is_structured = by == Who::Agent && (self.chance(60) || !self.repos.has_by_agent);
        let refutes = self.chance(25) && is_structured;
        let answers_all =
            self.chance(50) && answers && !is_structured && self.answer.state == "rejected";

        let mut args: Vec<String> = vec!["verdict".into(), "--reviewer".into(), name(by).into()];
        if read.commits.len() < self.range.commits.len() {
            args.push(format!("--since=HEAD~{}", read.commits.len()));
        }
        let mut input = String::new();
        if is_structured {
            args.extend(["-F".into(), "-".into()]);
            input =
                structured_review(objection, &ids, if refutes { "refuted" } else { "resolved" })
                    .to_string();
        } else {
            args.extend(prose_review(objection));
            args.extend((by == Who::Agent).then(|| "--by-agent".into()));
            if answers_all || !ids.is_empty() {
                args.push(format!(
                    "--resolved={}",
                    if answers_all { "all".into() } else { ids.join(",") }
                ));
            }
        }
        args.extend(read.only.iter().flat_map(|path| ["--".into(), path.clone()]));
        let args: Vec<_> = args.iter().map(String::as_str).collect();
        let Some(output) = self.record(by, &args, &input)? else { return Ok(None) };

        if objection.is_some() || output["route"] != "accept" {
            self.oracle.objectors.push(by);
        }
        if answers_all {
            self.oracle.resolve(by, None, &self.range, read);
        }
        for id in &ids {
            if refutes {
                self.oracle.dismiss(by, id);
            } else {
                self.oracle.resolve(by, Some(id), &self.range, read);
            }
        }
        Ok(Some(output))
    }

    /// Runs a command that records, in the clone where `by` works. Returns its output unless it was
    /// refused.
    fn record(&mut self, by: Who, args: &[&str], input: &str) -> Result<Option<Value>, Stop> {
        let is_elsewhere = matches!(by, Who::Person(_)) && !self.shares_a_clone;
        let clone = if is_elsewhere { REVIEWERS } else { AUTHOR };
        if is_elsewhere {
            self.hand_over()?;
        }
        // Exit 2 is for an id that this clone or this range does not know.
        let output = self.run(clone, args, input, &[0, 1, 2, 3])?;
        if output["recorded"] == false || !output["record"].is_string() {
            self.repos.note(&format!(
                "#   -> refused: {}",
                output.get("error").unwrap_or(&output["refusals"])
            ));
            self.tally.count(format!("refused: {}", args[0]));
            return Ok(None);
        }
        self.tally.count(format!("recorded: {} by {}", args[0], name(by)));
        if is_elsewhere {
            self.sync(REVIEWERS)?;
            self.sync(AUTHOR)?;
        } else {
            self.has_unsent_records = true;
        }
        Ok(Some(output))
    }

    fn any_reviewer(&mut self) -> Who {
        match self.rng.u8(..100) {
            0..45 => Who::Person("sue"),
            45..62 => Who::Person("bob"),
            _ => Who::Agent,
        }
    }

    /// The whole branch or, now and then, its newest commits back to the last merge at most.
    fn part_to_read(&mut self) -> Range {
        let commits = &self.range.commits;
        let most =
            commits[..commits.len() - 1].iter().take_while(|commit| !commit.is_merge).count();
        if most > 0 && self.chance(if self.answer.state == "stale" { 55 } else { 25 }) {
            let count = if self.chance(75) { 1 } else { self.rng.usize(1..=most) };
            let part = self.range.newest(&mut self.repos, count);
            if !part.is_empty() {
                return part;
            }
        }
        self.range.clone()
    }

    fn open_ids(&self) -> Vec<String> {
        self.oracle
            .open_findings(&self.range)
            .iter()
            .filter_map(|(finding, _)| finding.id.clone())
            .collect()
    }
}

/// What a rejection says, and the file and line number that it cites.
struct Objection {
    text: String,
    place: Option<(String, usize)>,
}

fn name(who: Who) -> &'static str {
    match who {
        Who::Author => "ann",
        Who::Person(name) => name,
        Who::Agent => "bot",
    }
}

fn prose_review(objection: Option<&Objection>) -> Vec<String> {
    let Some(Objection { text, place }) = objection else {
        return vec!["-m".into(), "REVIEW PASSED: fine".into()];
    };
    let mut args = vec!["-m".into(), format!("REVIEW ISSUES: {text}")];
    args.extend(
        place.iter().map(|(path, line)| format!("--finding={path}:{line}: blocker: {text}")),
    );
    args
}

fn structured_review(objection: Option<&Objection>, answered: &[String], status: &str) -> Value {
    let finding = objection.map(|Objection { text, place }| match place {
        Some((path, line)) => {
            json!({"severity": "IMPORTANT", "action": text, "file": path, "line": line})
        }
        None => json!({"severity": "IMPORTANT", "action": text}),
    });
    let answers: Vec<_> = answered
        .iter()
        .map(|id| json!({"id": id, "status": status, "note": "I looked."}))
        .collect();
    json!({
        "verdict": if objection.is_some() { "SHIP-WITH-FIXES" } else { "SHIP" },
        "severity_counts": {"BLOCKER": 0, "IMPORTANT": finding.iter().count(), "NIT": 0, "INVENTED": 0},
        "criteria": [],
        "promoted_findings": finding.as_slice(),
        "prior_findings": answers,
    })
}
