//! YAML, read within bounds and without quoting the input in errors.

use serde::de::DeserializeOwned;

use super::error::{Error, Result};
use super::limits;

/// Reads `text`; an empty document is `T::default()`.
pub fn parse<T: DeserializeOwned + Default>(text: &str, what: impl std::fmt::Display) -> Result<T> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_depth: limits::NESTING, max_nodes: 4_000_000, max_events: 8_000_000 },
        with_snippet: false,
    };
    let parsed: Result<Option<T>, _> = serde_saphyr::from_str_with_options(text, options);
    parsed.map(Option::unwrap_or_default).map_err(|error| {
        let place =
            error.location().map(|at| format!(" at line {}", at.line())).unwrap_or_default();
        let cause = match error {
            _ if is_over_a_limit(&error) => format!(
                "is over the limits on YAML aliases, size or nesting ({} levels)",
                limits::NESTING
            ),
            _ if text.lines().any(|line| line.starts_with('\t')) => {
                "is not YAML: it is indented with tabs, first noticed".to_owned()
            }
            _ if text.contains('\u{a0}') => {
                "is not YAML: it has no-break spaces, first noticed".to_owned()
            }
            _ => "is not YAML of the expected shape".to_owned(),
        };
        Error::new(format!("{what} {cause}{place}"))
    })
}

fn is_over_a_limit(error: &serde_saphyr::Error) -> bool {
    use serde_saphyr::granit_parser::ErrorKind::RecursionLimitExceeded;
    use serde_saphyr::{Error as Yaml, ExternalMessageSource};
    if let Yaml::ExternalMessage { source, .. } = error {
        return matches!(&**source, ExternalMessageSource::Parser(scan) if matches!(scan.kind(), RecursionLimitExceeded));
    }
    matches!(
        error,
        Yaml::Budget { .. }
            | Yaml::AliasError { .. }
            | Yaml::AliasReplayCounterOverflow { .. }
            | Yaml::AliasReplayLimitExceeded { .. }
            | Yaml::AliasExpansionLimitExceeded { .. }
            | Yaml::AliasReplayStackDepthExceeded { .. }
    )
}
