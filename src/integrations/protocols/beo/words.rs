//! beo's own words for routes, and for a finding's category and recommendation.

use crate::model::verdict::Route;

pub const ROUTES: [(&str, Route); 8] = [
    ("verdict_accept", Route::Accept),
    ("repair_same_scope", Route::Fix),
    ("repair_rescope", Route::Rework),
    ("cannot_deliver", Route::CannotDeliver),
    ("abandoned", Route::Abandoned),
    ("root_cause_diagnosis_needed", Route::Diagnose),
    ("harness_change_needed", Route::HarnessChange),
    ("user_review_needed", Route::AskUser),
];

pub fn route_named(word: &str) -> Option<Route> {
    let word = if word == "accept" { "verdict_accept" } else { word };
    ROUTES.iter().find(|(known, _)| *known == word).map(|(_, route)| *route)
}

/// A second review that is still awaited is, to beo, a matter for the user.
pub fn word_for(route: Route) -> &'static str {
    ROUTES.iter().find(|(_, known)| *known == route).map_or("user_review_needed", |(word, _)| word)
}

pub const CATEGORIES: [&str; 7] =
    ["scope", "verification", "done_criteria", "safety", "evidence", "regression", "process"];

pub const RECOMMENDATIONS: [&str; 5] = [
    "cannot_deliver",
    "root_cause_diagnosis_needed",
    "repair_rescope",
    "none",
    "repair_same_scope",
];
