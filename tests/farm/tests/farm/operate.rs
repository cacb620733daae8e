//! `explain`, `stats`, `targets`, `fetch`, `purge`, `completions`, and pinning the compiler.

use spvc_harness::{Run, Server};

use crate::samples::sample_sandbox;

#[test]
fn explain_names_the_part_that_differs() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    user.write(
        "renamed.kir",
        user.text("splitmix.kir").replace("GAMMA", "STEP"),
    );
    for (words, verdict) in [
        ("splitmix.kir renamed.kir", "The same key: "),
        ("splitmix.kir saxpy.kir", "The keys differ in: structure\n"),
        (
            "saxpy.kir -- --features Int64",
            "The keys differ in: features\n",
        ),
        (
            "saxpy.kir -- --optimize size",
            "The keys differ in: optimize\n",
        ),
    ] {
        let said = user.spvc_client(&format!("explain {words}")).ok().stdout;
        assert!(said.starts_with(verdict), "{said}");
    }
    assert_eq!(server.stats().compiles, 0);
}

#[test]
fn purge_reaches_every_server_and_says_if_it_could_not() {
    let mut servers = [Server::start(&[]), Server::start(&[])];
    let user = sample_sandbox().using(&servers);
    let [module, _] = servers
        .each_ref()
        .map(|server| user.module(&format!("saxpy.kir --server {}", server.url)));
    let parts = user.spvc_client("explain saxpy.kir").ok().stdout;
    let key = parts.split_whitespace().nth(1).unwrap();
    assert_eq!(
        user.spvc_client(&format!("fetch {key} -o -")).ok().bytes,
        module
    );

    let purged = user.spvc_client(&format!("purge {key}")).ok().stdout;
    assert_eq!(purged.matches("purged").count(), 2, "{purged}");
    user.spvc_client(&format!("fetch {key} -o -")).exits(1, key);

    servers[0].kill();
    let partial = user
        .spvc_client(&format!("purge {key} --retries 0"))
        .exits(3, &servers[0].url);
    assert!(partial.stdout.contains(&servers[1].url));
}

#[test]
fn stats_and_targets_speak_to_people_and_to_programs() {
    let server = Server::start(&[]);
    let user = sample_sandbox().using([&server]);
    for _ in 0..4 {
        user.module("saxpy.kir");
    }
    assert!(user.spvc_client("stats").ok().stdout.contains("3 (75.0%)"));
    assert_eq!(
        user.spvc_client("stats --json").ok().json()[&server.url]["misses"],
        "1"
    );
    assert!(
        user.spvc_client("targets")
            .ok()
            .stdout
            .contains("\nopencl1.2\n")
    );
    assert_eq!(
        user.spvc_client("targets --json").ok().json()["environments"][0]["name"],
        "vulkan1.0"
    );
}

#[test]
fn a_pinned_build_takes_no_other_compiler() {
    let server = Server::start(&[]);
    let mut user = sample_sandbox().using([&server]);
    let fingerprint = user.spvc_client("fingerprint").ok().stdout;
    user.set("SPVC_COMPILER", &fingerprint);
    user.module("saxpy.kir");
    user.spvc_client("compile saxpy.kir --compiler 00 --retries 0")
        .exits(3, fingerprint.trim());

    user.set("SPVC_COMPILER", "");
    user.write(
        "spvc.toml",
        "compiler = '00'\n[[compile]]\nsources = ['s*.kir']",
    );
    user.spvc_client("build spvc.toml -k --retries 0")
        .exits(3, fingerprint.trim());
    assert!(!user.path("saxpy.spv").exists() && !user.path("out").exists());
}

#[test]
fn bash_completes_a_command() {
    let user = sample_sandbox();
    let script = r#"source <(spvc-client completions bash)
        COMP_WORDS=(spvc-client expl) COMP_CWORD=1
        $(complete -p spvc-client | sed 's/.*-F \([^ ]*\).*/\1/') spvc-client expl spvc-client
        echo "${COMPREPLY[@]}""#;
    assert_eq!(
        Run::of(user.command("bash").args(["-c", script]))
            .ok()
            .stdout,
        "explain\n"
    );
}
