//! The playground's files, which are part of the program.

use axum::{Router, http::header, routing::get};

/// Only the server's own files run or load, and no text becomes markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// Each file's route and content.
macro_rules! files {
    ($($folder:literal: $($name:literal)*;)*) => {
        &[
            ("/", include_str!("../../playground/index.html")),
            $($((concat!("/playground/", $name), include_str!(concat!($folder, $name))),)*)*
        ]
    };
}

const FILES: &[(&str, &str)] = files! {
    "../../playground/":
        "api.js" "commands.js" "dom.js" "editor.js" "features.js" "highlight.js" "icon.svg"
        "listing.js" "live.js" "main.js" "pane.js" "reflection.js" "sources.js"
        "editor.css" "pane.css" "style.css";
    "../../playground/examples/":
        "brighten.comp" "fnv.comp" "lambert.hlsl" "particles.wgsl";
    "../../../docs/examples/":
        "add16.kir" "histogram.kir" "matmul.kir" "saxpy.kir" "sha512.kir" "splitmix.kir";
};

pub(super) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(path, text)| {
        let headers = [
            (header::CONTENT_TYPE, media_type(path)),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            // After an upgrade, the page must not load cached scripts of the earlier version.
            (header::CACHE_CONTROL, "no-cache"),
        ];
        router.route(path, get((headers, text)))
    })
}

/// Whether this is one of the files. They need no token, since the token is typed into the page.
pub(super) fn has(path: &str) -> bool {
    FILES.iter().any(|file| file.0 == path)
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("/") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    }
}
