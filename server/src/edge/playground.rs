//! The playground's files, which are part of the program.

use axum::{Router, http::header, routing::get};

/// Only the server's own files run or load, and no text becomes markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// Each file's route and content. The page reads the list of examples from `examples.tsv`.
macro_rules! files {
    (
        $($name:literal)*;
        $($folder:literal { $($example:literal $title:literal $first:literal $second:literal;)* })*
    ) => {
        &[
            ("/", include_str!("../../playground/index.html")),
            $((concat!("/playground/", $name), include_str!(concat!("../../playground/", $name))),)*
            $($((concat!("/playground/", $example), include_str!(concat!($folder, $example))),)*)*
            (
                "/playground/examples.tsv",
                concat!($($($example, "\t", $title, "\t", $first, "\t", $second, "\n",)*)*),
            ),
        ]
    };
}

/// An example is a file, a title and two targets. A target is an environment or a built-in device, and
/// then any features. The page starts with the first example.
const FILES: &[(&str, &str)] = files! {
    "api.js" "bytes.js" "commands.js" "connection.js" "dom.js" "drop.js" "editor.js" "emulation.js"
    "entries.js" "examples.js" "files.js" "highlight.js" "includes.js" "languages.js" "library.js"
    "link.js" "listing.js" "live.js" "main.js" "notice.js" "option-controls.js" "options.js" "pane.js"
    "reflection.js" "request.js" "share.js" "store.js" "tab-storage.js" "target.js" "view.js"
    "workbench.js" "controls.css" "editor.css" "pane.css" "style.css" "icon.svg";

    "../../../docs/examples/" {
        "splitmix.kir" "64-bit random numbers" "vulkan1.2 Int64" "vulkan1.2";
        "saxpy.kir" "One kernel, two APIs" "vulkan1.2" "opencl1.2";
        "histogram.kir" "Bytes and shared memory" "vulkan1.2 Int8 StorageBuffer8BitAccess" "vulkan1.2";
        "add16.kir" "Sixteen lanes" "opencl1.2 Vector16" "opengl4.5";
        "matmul.kir" "Matrix product" "vulkan1.2" "opencl1.2";
        "tensor.kir" "Tensor cores" "vulkan1.3 MatrixShape:16x16x16:f16:f32 SubgroupSize:32" "vulkan1.2";
        "sha512.kir" "SHA-512" "vulkan1.2 Int64" "vulkan1.2";
    }
    "../../playground/examples/" {
        "fnv.comp" "A 64-bit hash" "vulkan1.2 Int64" "vulkan1.2";
        "brighten.comp" "Byte stores" "VP_KHR_roadmap_2024" "VP_ANDROID_baseline_2022";
        "lambert.hlsl" "A lit surface" "vulkan1.3" "vulkan1.0";
        "sprite.slang" "Two stages" "vulkan1.3" "VP_ANDROID_baseline_2022";
        "particles.wgsl" "Particles" "vulkan1.3" "vulkan1.0";
        "mandelbrot.cl" "Doubles on a phone" "vulkan1.1 Float64 Int64" "VP_ANDROID_baseline_2022";
        "square.spvasm" "A module, retargeted" "vulkan1.2 Int64" "vulkan1.2";
    }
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
