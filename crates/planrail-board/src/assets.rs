//! The styles and scripts, which are part of the binary.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

/// Modules that `board.js` imports. Pages name them too, so that all load at once.
pub const MODULES: [(&str, &str); 8] = [
    ("entry.js", include_str!("../assets/entry.js")),
    ("forms.js", include_str!("../assets/forms.js")),
    ("graph.js", include_str!("../assets/graph.js")),
    ("live.js", include_str!("../assets/live.js")),
    ("patch.js", include_str!("../assets/patch.js")),
    ("place.js", include_str!("../assets/place.js")),
    ("scroll.js", include_str!("../assets/scroll.js")),
    ("session.js", include_str!("../assets/session.js")),
];

const STYLES: &str = concat!(
    include_str!("../assets/base.css"),
    include_str!("../assets/marks.css"),
    include_str!("../assets/plans.css"),
    include_str!("../assets/graph.css"),
    include_str!("../assets/session.css"),
);

pub async fn serve(Path(name): Path<String>) -> Response {
    const SCRIPT: &str = "text/javascript; charset=utf-8";
    let (kind, body) = match (name.as_str(), MODULES.iter().find(|(module, _)| *module == name)) {
        ("board.css", _) => ("text/css; charset=utf-8", STYLES),
        ("icon.svg", _) => ("image/svg+xml", include_str!("../assets/icon.svg")),
        ("board.js", _) => (SCRIPT, include_str!("../assets/board.js")),
        (_, Some((_, source))) => (SCRIPT, *source),
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    ([(header::CONTENT_TYPE, kind)], body).into_response()
}
