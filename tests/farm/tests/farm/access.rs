//! Tokens and TLS, from the client's side.

use spvc_harness::{Run, Server, unused_loopback_address};

use crate::samples::sample_sandbox;

const BUILDER: &str = "builder-0123456789abcdef";
const ADMIN: &str = "admin-0123456789abcdef";

#[test]
fn tokens_come_from_a_variable_or_a_file_and_are_never_shown() {
    let mut user = sample_sandbox();
    user.write("tokens", format!("{BUILDER} compile\n{ADMIN} admin\n"));
    let server = Server::start(&["--tokens-file", user.path("tokens").to_str().unwrap()]);
    user.set("SPVC_SERVER", &server.url);
    user.set("SPVC_FALLBACK", "local");
    user.spvc_client("compile saxpy.kir").exits(3, "token");
    user.set("SPVC_TOKEN", "mistaken-token");
    let refused = user
        .spvc_client("compile saxpy.kir splitmix.kir")
        .exits(3, "token");
    assert!(!refused.stderr.contains("mistaken") && !user.path("home").exists());

    user.set("SPVC_FALLBACK", "");
    user.set("SPVC_TOKEN", BUILDER);
    user.module("saxpy.kir");
    let purge = format!("purge {}", "0".repeat(64));
    user.spvc_client(&purge).exits(3, "admin");
    user.write("token", format!("{ADMIN}\r\n"));
    user.set("SPVC_TOKEN", "");
    user.set("SPVC_TOKEN_FILE", "token");
    user.spvc_client(&purge).ok();
}

#[test]
fn tls_needs_a_certificate_that_is_trusted_and_names_the_server() {
    let mut user = sample_sandbox();
    let address = unused_loopback_address();
    for name in ["server", "stranger"] {
        let words = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
             -keyout {name}.key -out {name}.pem -addext subjectAltName=IP:{address} \
             -addext basicConstraints=CA:FALSE"
        );
        Run::of(user.command("openssl").args(words.split_whitespace())).ok();
    }
    let [server, misnamed] = [address, unused_loopback_address()].map(|address| {
        Server::start_at(address, |command| {
            command.arg("--tls-cert").arg(user.path("server.pem"));
            command.arg("--tls-key").arg(user.path("server.key"))
        })
    });
    assert!(server.url.starts_with("https://"));
    user.set("SPVC_SERVER", &server.url);
    user.set("SPVC_CA_FILE", "server.pem");
    user.module("saxpy.kir");

    let compile = |options| user.spvc_client(&format!("compile saxpy.kir --retries 0 {options}"));
    compile("--ca-file stranger.pem".to_owned()).exits(3, "certificate");
    compile(format!("--server {}", misnamed.url)).exits(3, "certificate");
    compile("--ca-file saxpy.kir".to_owned()).exits(2, "no PEM certificate");
}
