//! One line of an export, split by allow-list into what is handed over and what is withheld.

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::model::account::{Account, Comment, Part};
use crate::model::criteria::{self, first_release};
use crate::model::item::Wording;
use crate::model::scope::Declaration;
use crate::support::{markdown, text};

/// Fields that the tracker fills in, or that we hand over. Any other is account.
const NOT_ACCOUNT: [&str; 35] = [
    "_type",
    "id",
    "title",
    "description",
    "acceptance_criteria",
    "status",
    "priority",
    "issue_type",
    "type",
    "assignee",
    "owner",
    "labels",
    "dependencies",
    "parent",
    "comments",
    "created_at",
    "created_by",
    "updated_at",
    "started_at",
    "closed_at",
    "dependency_count",
    "dependent_count",
    "comment_count",
    "compaction_level",
    "original_size",
    "content_hash",
    "source_repo",
    "schema_version",
    "estimated_minutes",
    "spec_id",
    "external_ref",
    "due_at",
    "defer_until",
    "source_system",
    "mol_type",
];
const NAMED_ACCOUNT: [&str; 3] = ["design", "notes", "close_reason"];

pub struct Bead {
    fields: Map<String, Value>,
    pub comments: Account,
}

/// Text as it is; a list as its lines; anything else as JSON.
fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.replace("\r\n", "\n"),
        Value::Array(values) => values.iter().map(as_text).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}

impl Bead {
    pub fn parse(line: &[u8]) -> Option<Bead> {
        serde_json::from_slice(line).ok().map(Bead::from_fields)
    }

    pub fn from_fields(fields: Map<String, Value>) -> Bead {
        let comment = |value: &Value| {
            let text =
                [&value["text"], &value["body"], value].into_iter().find(|text| !text.is_null());
            Comment::new(
                as_text(&value["author"]),
                as_text(&value["created_at"]),
                text.map(as_text).unwrap_or_default(),
            )
        };
        let listed = match fields.get("comments") {
            Some(Value::Array(comments)) => comments.as_slice(),
            Some(Value::Null) | None => &[],
            Some(other) => std::slice::from_ref(other),
        };
        let counted = fields.get("comment_count").and_then(Value::as_u64).unwrap_or(0) as usize;
        let mut comments = Account {
            comments: listed.iter().map(comment).collect(),
            unexported: counted.saturating_sub(listed.len()),
            ..Account::default()
        };
        comments.sort_comments();
        Bead { fields, comments }
    }

    pub fn text(&self, field: &str) -> String {
        self.fields.get(field).map(as_text).unwrap_or_default()
    }

    pub fn time(&self, field: &str) -> Option<Timestamp> {
        let text = self.text(field);
        ["", "Z", "T00:00Z"].iter().find_map(|rest| format!("{}{rest}", text.trim()).parse().ok())
    }

    pub fn wording(&self) -> Wording {
        let description = markdown::unticked(self.text("description").trim());
        let field = self.text("acceptance_criteria");
        let mut hashed = first_release::in_field(&field);
        if hashed.is_empty() {
            hashed = first_release::in_text(&description);
        }
        let listed = criteria::in_field(&field);
        let mut described = criteria::in_text(&description);
        described.retain(|criterion| !listed.contains(criterion));
        Wording {
            title: self.text("title").trim().to_owned(),
            criteria: [listed, described].concat(),
            hashed_criteria: Some(hashed),
            description,
        }
        .with_titles_joined()
    }

    /// The scope that design and notes declare. Of those two, only this is handed over.
    pub fn noted_scope(&self) -> Declaration {
        Declaration::read([self.text("design").as_str(), &self.text("notes")])
    }

    pub fn is_review(&self) -> bool {
        let marked = ["labels", "issue_type", "type"]
            .iter()
            .any(|field| self.text(field).lines().any(|word| word.eq_ignore_ascii_case("review")));
        marked || self.text("title").to_lowercase().contains("[review]")
    }

    pub fn is_closed(&self) -> bool {
        self.text("status") == "closed"
    }

    pub fn is_deleted(&self) -> bool {
        self.text("status") == "tombstone"
    }

    pub fn is_compacted(&self) -> bool {
        self.fields.get("compaction_level").and_then(Value::as_u64).is_some_and(|level| level > 0)
    }

    /// The beads that block this one.
    pub fn blockers(&self) -> Vec<String> {
        self.dependencies(&["blocks"]).collect()
    }

    /// Its `spec_id`, if it has one.
    pub fn cites(&self) -> Vec<String> {
        Vec::from_iter(Some(self.text("spec_id")).filter(|path| !path.is_empty()))
    }

    pub fn parent(&self) -> Option<String> {
        let field = Some(self.text("parent")).filter(|id| !id.is_empty());
        field.or_else(|| self.dependencies(&["parent-child", "parent_child"]).next())
    }

    /// The beads that this one depends on in one of these ways. The default way is `blocks`.
    fn dependencies(&self, kinds: &[&str]) -> impl Iterator<Item = String> {
        let all = self.fields.get("dependencies").and_then(Value::as_array).into_iter().flatten();
        all.filter(|on| {
            kinds.contains(
                &on["type"].as_str().or(on["dependency_type"].as_str()).unwrap_or("blocks"),
            )
        })
        .filter_map(|on| on["depends_on_id"].as_str().or(on["id"].as_str()).or(on.as_str()))
        .map(str::to_owned)
    }

    pub fn account(&self) -> Account {
        let mut account = self.comments.clone();
        let mut unknown = 0;
        for (field, value) in
            self.fields.iter().filter(|(field, _)| !NOT_ACCOUNT.contains(&field.as_str()))
        {
            let text = as_text(value);
            if text.trim().is_empty() {
                continue;
            }
            // An unknown field's name is as much the author's as its value.
            match NAMED_ACCOUNT.contains(&field.as_str()) {
                true => account.summary.push(field.replace('_', " ")),
                false => unknown += 1,
            }
            account.parts.push(Part::new(format!("{}: {field}", self.text("id")), text));
        }
        account.summary.extend((unknown > 0).then(|| text::count(unknown, "unknown field")));
        account
    }
}
