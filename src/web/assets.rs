//! The style sheet and the scripts, which are part of the binary.

use super::http::Response;

macro_rules! assets {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("assets/", $name)))),*]
    };
}

const STYLES: &[(&str, &str)] =
    assets!["base.css", "sidebar.css", "page.css", "patch.css", "notes.css"];

const SCRIPTS: &[(&str, &str)] = assets![
    "main.js",
    "cursor.js",
    "dom.js",
    "files.js",
    "finish.js",
    "keys.js",
    "lazy.js",
    "notes.js",
    "queue.js",
    "saving.js",
    "server.js",
    "sidebar.js",
    "threads.js"
];

pub fn find(name: &str) -> Option<Response> {
    match name {
        "style.css" => {
            let all = String::from_iter(STYLES.iter().map(|(_, text)| *text));
            Some(Response::new("text/css; charset=utf-8", all))
        }
        "icon.svg" => Some(Response::new("image/svg+xml", include_str!("assets/icon.svg"))),
        _ => {
            let (_, text) = SCRIPTS.iter().find(|(known, _)| *known == name)?;
            Some(Response::new("text/javascript; charset=utf-8", *text))
        }
    }
}
