//! The JSON Schemas, generated from the types that are printed and read.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use crate::hooks::{Diagnosis, Installed};
use crate::ledger::Synced;
use crate::model::account::Release;
use crate::model::brief::Brief;
use crate::model::record::Record;
use crate::model::review::Review;
use crate::render::report::Report;
use crate::render::{Diff, Envelope, Failure, View};
use crate::room::Room;
use crate::session::{Log, Verdict};
use crate::status::Status;
use crate::verify::Verified;

type Named = (&'static str, fn() -> Schema);

pub const ALL: [Named; 15] = [
    output::<Brief>(),
    output::<Release>(),
    output::<Diff>(),
    output::<Verdict>(),
    output::<Log>(),
    output::<Status>(),
    output::<Synced>(),
    output::<Verified>(),
    output::<Report>(),
    output::<Room>(),
    output::<Installed>(),
    output::<Diagnosis>(),
    output::<Failure>(),
    ("record", input::<Record>),
    ("review", input::<Review>),
];

const fn output<T: View>() -> Named {
    (T::SCHEMA, || {
        let mut schema = SchemaSettings::draft2020_12()
            .for_serialize()
            .into_generator()
            .into_root_schema_for::<Envelope<T>>();
        schema.insert("title".to_owned(), format!("review-brief/{}", T::SCHEMA).into());
        schema.remove("description");
        schema
    })
}

fn input<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<T>()
}
