//! Asking several reviewers, a few at a time, before the one that decides.
//!
//! Each finished reply is kept on disk until a verdict is recorded, so that a run which fails or is
//! interrupted is not paid for twice.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;

use super::reviewer::{Reply, Reviewer, with_reasons};
use crate::model::review::{Review, printed};
use crate::model::usage::Usage;
use crate::support::error::{Error, Result};
use crate::support::{disk, limits, process, text};

pub struct Question<'a> {
    pub role: String,
    pub reviewer: Reviewer<'a>,
    pub prompt: String,
    /// Where it works; `None` for an empty folder.
    pub folder: Option<&'a Path>,
    /// The error says how to fix the reply.
    pub read: fn(&str) -> Result<Review, String>,
}

pub struct Answer {
    pub review: Review,
    pub text: String,
}

pub struct Panel {
    /// The folder of the kept replies.
    folder: PathBuf,
    jobs: usize,
    /// The files in it that this run has used.
    kept: Vec<PathBuf>,
    pub usage: Usage,
}

impl Panel {
    pub fn new(folder: PathBuf, jobs: usize) -> Panel {
        Panel { folder, jobs, kept: Vec::new(), usage: Usage::default() }
    }

    /// An answer to every question, in their order, or an error.
    pub fn ask(&mut self, questions: &[Question]) -> Result<Vec<Answer>> {
        let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let (sender, finished) = mpsc::channel();
        let work = || {
            // After a failure, those that are at work finish and no other starts.
            while !has_failed.load(Ordering::SeqCst) {
                let index = next.fetch_add(1, Ordering::SeqCst);
                let Some(question) = questions.get(index) else { break };
                let answer = self.answer(question);
                has_failed.fetch_or(answer.is_err(), Ordering::SeqCst);
                let _ = sender.send((index, answer));
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..self.jobs.min(questions.len()) {
                scope.spawn(work);
            }
        });
        let mut finished: Vec<_> = finished.try_iter().collect();
        finished.sort_by_key(|(index, _)| *index);
        let (mut answers, mut failures) = (Vec::new(), Vec::new());
        for (index, answer) in finished {
            match answer {
                Ok((answer, usage)) => {
                    self.usage.add(&usage);
                    self.kept.push(self.file(&questions[index]));
                    answers.push(answer);
                }
                // One cause, such as a missing login, tends to stop them all.
                Err(_) if !failures.is_empty() => {
                    failures.push(format!("{} failed too", questions[index].role))
                }
                Err(error) => failures.push(error.to_string()),
            }
        }
        process::check_interrupt()?;
        match answers.len() == questions.len() {
            true => Ok(answers),
            false => Err(Error::new(format!("{}; nothing was recorded", failures.join("; ")))),
        }
    }

    fn answer(&self, question: &Question) -> Result<(Answer, Usage)> {
        let Question { role, reviewer, prompt, .. } = question;
        let read = |reply: &Reply| -> Result<(Answer, Usage), String> {
            let text = printed::reply_in(&reply.text)?;
            Ok((Answer { review: (question.read)(&text)?, text }, reply.usage.clone()))
        };
        let file = self.file(question);
        if let Some(kept) = disk::read(&file, limits::FILE)? {
            let reply = serde_json::from_slice(&kept).map_err(|cause| cause.to_string());
            match reply.and_then(|reply| read(&reply)) {
                Ok(answer) => {
                    (reviewer.progress)(&format!("{role}: its reply was kept from an earlier run"));
                    return Ok(answer);
                }
                Err(why) => {
                    (reviewer.progress)(&format!("{role}: its kept reply is damaged ({why})"))
                }
            }
        }
        let empty = disk::scratch_folder()?;
        let ask =
            |prompt: &str| reviewer.ask(role, question.folder.unwrap_or(empty.path()), prompt);
        let mut reply = ask(prompt)?;
        if let Err(why) = read(&reply) {
            let first = reply;
            reply = ask(&with_reasons(prompt, &first.text, [why].into_iter()))?;
            reply.usage.add(&first.usage);
        }
        let answer = read(&reply).map_err(|why| {
            Error::new(format!("{role} twice gave a reply that cannot be read ({why})"))
        })?;
        disk::replace(&file, text::pretty_json(&reply).as_bytes(), 0o666)?;
        Ok(answer)
    }

    /// A kept reply answers only the same prompt, from the same program and model.
    fn file(&self, question: &Question) -> PathBuf {
        let asked = format!("{}\0{}", question.reviewer.program.identity(), question.prompt);
        self.folder.join(format!("{}.json", text::short_digest(asked, 24)))
    }

    /// What to tell a user whose run ended with no verdict.
    pub fn what_is_kept(&self) -> Option<String> {
        let replies = if self.kept.len() == 1 { "reply is" } else { "replies are" };
        (!self.kept.is_empty()).then(|| {
            let (count, folder) = (self.kept.len(), self.folder.display());
            format!("{count} finished {replies} kept in {folder}, and the same command goes on from there")
        })
    }

    /// Once a verdict is recorded, another run is another review.
    pub fn forget(&self) {
        for file in &self.kept {
            let _ = fs_err::remove_file(file);
        }
        let _ = fs_err::remove_dir(&self.folder);
    }
}
