//! Several servers under one name, as a headless Service has them. The client's own resolver reads the
//! name from a hosts file, through nss_wrapper.

use std::{fs, net::Ipv4Addr, thread};

use spvc_harness::{Run, Sandbox, Server, free_port, kernels, unused_loopback_address, wait_until};

struct Pods {
    user: Sandbox,
    port: u16,
}

impl Pods {
    fn new() -> Self {
        let (mut user, port) = (Sandbox::new(), free_port());
        user.set("SPVC_SERVER", &format!("http://spvc-pods.test:{port}"));
        user.set("LD_PRELOAD", "libnss_wrapper.so");
        user.set("NSS_WRAPPER_HOSTS", "hosts");
        Self { user, port }
    }

    fn start(&self) -> Server {
        let address = (unused_loopback_address(), self.port);
        Server::start_on(
            address.into(),
            &["--workers=1", "--allow-host=spvc-pods.test"],
        )
    }

    fn publish(&self, servers: &[&Server]) {
        let line = |server: &&Server| {
            let address: Ipv4Addr = server.address().split(':').next().unwrap().parse().unwrap();
            format!("{address} spvc-pods.test\n")
        };
        // nss_wrapper reads the file again when its inode or its time has changed.
        self.user
            .write("hosts.new", servers.iter().map(line).collect::<String>());
        fs::rename(self.user.path("hosts.new"), self.user.path("hosts")).unwrap();
    }
}

#[test]
fn a_build_follows_pods_as_they_come_and_go_and_loses_no_job() {
    const JOBS: u32 = 500;
    let pods = Pods::new();
    let [mut killed, mut drained, kept, late] = [(); 4].map(|()| pods.start());
    pods.publish(&[&killed, &drained, &kept]);
    for seed in 0..JOBS {
        pods.user
            .write(&format!("{seed}.kir"), kernels::hash(seed, 1));
    }
    let manifest = "[[compile]]\nsources = ['*.kir']\noutput = 'out/{name}.spv'\n";
    pods.user.write("build.toml", manifest);

    // Without their workers, the first pods take jobs and finish none.
    let paused = [&killed, &drained, &kept].map(Server::pause_workers);
    let mut build = pods.user.client_command("build build.toml");
    thread::scope(|scope| {
        let build = scope.spawn(|| Run::of(&mut build));
        let has_jobs = |server: &Server| (server.stats().requests > 0).then_some(());
        for server in [&killed, &drained, &kept] {
            wait_until("each pod has jobs", || has_jobs(server));
        }
        pods.publish(&[&killed, &drained, &kept, &late]);
        wait_until("the new pod has jobs", || has_jobs(&late));
        killed.kill();
        drop(paused);
        drained.terminate();
        pods.publish(&[&kept, &late]);
        build.join().unwrap().ok();
    });

    let alone = Server::start(&[]);
    let manifest = manifest.replace("out/", "alone/");
    pods.user.write("alone.toml", manifest);
    pods.user
        .spvc_client(&format!("build alone.toml --server {}", alone.url))
        .ok();
    for seed in 0..JOBS {
        let [spread, alone] =
            ["out", "alone"].map(|it| pods.user.read(&format!("{it}/{seed}.spv")));
        assert_eq!(spread, alone);
    }
}

#[test]
fn permutations_of_one_shader_use_every_pod_and_hit_the_next_time() {
    let pods = Pods::new();
    let servers = [(); 3].map(|()| pods.start());
    pods.publish(&servers.each_ref());
    pods.user.write(
        "a.comp",
        "#version 450\nshared int x;\nvoid main() { x = N; }\n",
    );
    let values = Vec::from_iter(0..60);
    let manifest = format!(
        "[[compile]]\nsources = ['a.comp']\npermutations = {{ N = {values:?} }}\noutput = '{{N}}.spv'\n"
    );
    pods.user.write("build.toml", manifest);
    for _ in 0..2 {
        pods.user.spvc_client("build build.toml").ok();
    }
    pods.user.module("a.comp -DN=7");
    let compiles = servers.each_ref().map(|server| server.stats().compiles);
    assert!(
        !compiles.contains(&0) && compiles.iter().sum::<u64>() == 60,
        "{compiles:?}"
    );
}

#[test]
fn stats_and_purge_reach_every_pod() {
    let pods = Pods::new();
    let servers = [(); 3].map(|()| pods.start());
    pods.publish(&servers.each_ref());
    let key = |server: &Server| {
        let client = spvc_client::blocking::Client::new(spvc_harness::client_of([server])).unwrap();
        client
            .compile(kernels::request(kernels::hash(0, 1)))
            .unwrap()
            .key
    };
    let [key, ..] = servers.each_ref().map(key);
    let stats = pods.user.spvc_client("stats --json").ok().json();
    assert_eq!(stats.as_object().unwrap().len(), 3, "{stats}");
    let purged = pods.user.spvc_client(&format!("purge {key}")).ok().stdout;
    assert_eq!(purged.matches(" purged\n").count(), 3, "{purged}");
}
