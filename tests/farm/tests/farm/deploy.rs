//! Checks the files in deploy/, as far as is possible with no container engine, cluster or service
//! manager.

use std::{collections::BTreeMap, fs};

use spvc_harness::{Redis, Run, Server, program, repository, tool, unused_loopback_address};

use crate::samples::sample_sandbox;

const TOKEN: &str = "deploy-0123456789abcdef";

fn deploy_file(name: &str) -> String {
    fs::read_to_string(repository("deploy").join(name)).unwrap()
}

/// Every `SPVC_NAME=value` or `SPVC_NAME: value`.
fn variables(text: &str) -> BTreeMap<String, String> {
    let setting = |line: &str| {
        let (name, value) = line[line.find("SPVC_")?..].split_once(['=', ':'])?;
        Some((name.into(), value.trim_matches([' ', '"', '\\']).into()))
    };
    text.lines()
        .filter(|line| !line.contains('#'))
        .filter_map(setting)
        .collect()
}

/// Starts a server with the variables in `text`, and compiles on it. Only addresses and paths
/// are replaced.
fn assert_server_takes(text: &str) -> Server {
    let mut user = sample_sandbox();
    let help = Run::of(user.command(program("spvc-server")).arg("--help"))
        .ok()
        .stdout;
    let mut variables = variables(text);
    assert!(variables.len() >= 4, "{variables:?}");
    let redis = Redis::start();
    user.write("tokens", TOKEN);
    for (name, value) in &mut variables {
        assert!(
            help.contains(&format!("[env: {name}")),
            "the server has no {name}"
        );
        match name.as_str() {
            "SPVC_CACHE_DIR" => *value = user.path("cache").display().to_string(),
            "SPVC_SHARED_CACHE" => *value = redis.url(),
            "SPVC_TOKENS_FILE" => *value = user.path("tokens").display().to_string(),
            _ => {}
        }
    }
    assert!(
        variables.contains_key("SPVC_TOKENS_FILE"),
        "it would not listen beyond loopback"
    );
    let server = Server::start_at(unused_loopback_address(), |command| command.envs(variables));
    user.set("SPVC_SERVER", &server.url);
    user.set("SPVC_TOKEN", TOKEN);
    user.module("saxpy.kir");
    server
}

#[test]
fn compose_has_two_replicas_that_the_server_can_be() {
    let user = sample_sandbox();
    let mut compose = user.command(tool("farm/bin/docker-compose"));
    compose
        .arg("--file")
        .arg(repository("deploy/compose.yaml"))
        .arg("config");
    let rendered = Run::of(&mut compose).ok().stdout;
    assert_server_takes(&(deploy_file("Dockerfile") + &rendered));

    let services = Run::of(compose.args(["--format", "json"])).ok().json()["services"].take();
    assert_eq!(
        services["spvc-1"]["environment"],
        services["spvc-2"]["environment"]
    );
    assert!(services["valkey"]["ports"].is_null());
}

#[test]
fn kubernetes_probes_routes_that_need_no_token() {
    let user = sample_sandbox();
    let mut kustomize = user.command(tool("farm/bin/kustomize"));
    let rendered = Run::of(kustomize.arg("build").arg(repository("deploy/kubernetes")))
        .ok()
        .stdout;
    let server = assert_server_takes(&(deploy_file("Dockerfile") + &rendered));

    let probes: Vec<_> = rendered
        .lines()
        .filter_map(|line| line.trim().strip_prefix("path: "))
        .collect();
    assert_eq!(probes, ["/healthz", "/readyz"]);
    assert!(rendered.contains("  name: spvc-pods\nspec:\n  clusterIP: None\n"));
    for path in probes {
        // The kubelet names the pod by its address in the cluster.
        let mut curl = user.command("curl");
        Run::of(curl.args([
            "-fsS",
            "-H",
            "Host: 10.1.2.3:7878",
            &format!("{}{path}", server.url),
        ]))
        .ok();
    }
}

#[test]
fn the_systemd_unit_is_valid_and_hardened() {
    let user = sample_sandbox();
    let unit = deploy_file("spvc.service");
    assert_server_takes(&unit);

    let installed = format!("{:?}", program("spvc-server"));
    user.write(
        "spvc.service",
        unit.replace("/usr/local/bin/spvc-server", &installed),
    );
    let analyze = |words: &[&str]| {
        Run::of(
            user.command("systemd-analyze")
                .args(words)
                .arg("./spvc.service"),
        )
        .ok()
    };
    let complaints = analyze(&["verify"]).stderr;
    assert!(!complaints.contains("spvc.service"), "{complaints}");
    analyze(&["security", "--offline=true", "--threshold=20"]);
}
