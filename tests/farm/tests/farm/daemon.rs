//! The local daemon that clients start for themselves.

use std::{
    fs, io::ErrorKind, net::TcpListener, os::unix::fs::PermissionsExt, path::PathBuf,
    process::Stdio,
};

use rustix::process::{Pid, Signal, kill_process};
use spvc_harness::{Run, Sandbox, program, wait_until};

use crate::samples::sample_sandbox;

fn folder(user: &Sandbox) -> PathBuf {
    let mut folders = user.path("home/.cache/spvc-daemon").read_dir().unwrap();
    folders.next().unwrap().unwrap().path()
}

fn read(user: &Sandbox, name: &str) -> String {
    fs::read_to_string(folder(user).join(name))
        .unwrap()
        .trim()
        .into()
}

fn wait_for_exit(user: &Sandbox) {
    let lock = fs::File::open(folder(user).join("lock")).unwrap();
    wait_until("the daemon exits", || lock.try_lock_shared().ok());
}

#[test]
fn racing_clients_start_one_daemon() {
    let user = sample_sandbox();
    let start = |()| {
        let mut command = user.client_command("compile saxpy.kir -o -");
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let clients = [(); 32].map(start);
    let modules = clients.map(|client| Run::from(client.wait_with_output().unwrap()).ok().bytes);
    assert_eq!(modules.to_vec(), vec![user.module("saxpy.kir"); 32]);
    let stats = &user.spvc_client("stats --json").ok().json()["the local daemon"];
    assert_eq!([&stats["requests"], &stats["compiles"]], ["33", "1"]);
}

#[test]
fn it_keeps_no_pipe_folder_or_session_of_the_build() {
    let user = sample_sandbox();
    // This passes a pipe as an extra descriptor, as make's jobserver does.
    let mut build = user.command("sh");
    Run::of(build.args(["-c", "spvc-client compile saxpy.kir 7>&1"])).ok();
    let id = read(&user, "lock");
    assert_eq!(
        fs::read_link(format!("/proc/{id}/cwd")).unwrap(),
        PathBuf::from("/")
    );
    let daemon = Pid::from_raw(id.parse().unwrap());
    assert_eq!(rustix::process::getsid(daemon).ok(), daemon);
}

#[test]
fn it_exits_when_idle_and_the_next_one_has_its_cache() {
    let mut user = sample_sandbox();
    user.set("SPVC_IDLE_EXIT", "1s");
    user.module("saxpy.kir");
    wait_for_exit(&user);
    user.write("spvc.toml", "[[compile]]\nsources = ['saxpy.kir']");
    let report = user.spvc_client("build spvc.toml --report -").ok().json();
    assert_eq!(report["jobs"][0]["cache"], "hit; disk");
}

#[test]
fn whoever_takes_a_dead_daemons_port_is_not_taken_for_it() {
    let user = sample_sandbox();
    let module = user.module("saxpy.kir");
    let address = read(&user, "address");
    let id = Pid::from_raw(read(&user, "lock").parse().unwrap()).unwrap();
    kill_process(id, Signal::KILL).unwrap();
    wait_for_exit(&user);

    let impostor = TcpListener::bind("127.0.0.1:0").unwrap();
    impostor.set_nonblocking(true).unwrap();
    let stale = format!("http://{}", impostor.local_addr().unwrap());
    assert!(address.starts_with("http://127.0.0.1:"));
    fs::write(folder(&user).join("address"), stale).unwrap();
    assert_eq!(user.module("saxpy.kir"), module);
    assert_eq!(impostor.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn it_is_its_users_alone() {
    let user = sample_sandbox();
    user.module("saxpy.kir");
    let mode = fs::metadata(folder(&user).join("token"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    user.spvc_client(&format!("stats --server {}", read(&user, "address")))
        .exits(3, "token");

    fs::set_permissions(folder(&user), fs::Permissions::from_mode(0o755)).unwrap();
    user.spvc_client("stop").ok();
    let mode = fs::metadata(folder(&user)).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);

    fs::set_permissions(folder(&user), fs::Permissions::from_mode(0o777)).unwrap();
    user.spvc_client("compile saxpy.kir")
        .exits(3, "another user can write");
}

#[test]
fn the_server_is_found_on_path_and_its_failure_to_start_is_told() {
    let mut user = sample_sandbox();
    // Another process makes the copy. If this one had it open for writing, running it could fail with
    // "text file busy".
    Run::of(user.command("cp").arg(program("spvc-client")).arg(".")).ok();
    let alone = |user: &Sandbox| {
        let mut command = user.command(user.path("spvc-client"));
        command.args(["compile", "saxpy.kir"]);
        command
    };
    Run::of(alone(&user).env("PATH", "")).exits(3, "neither beside this program nor on PATH");
    user.set("SPVC_WORKERS", "many");
    Run::of(&mut alone(&user)).exits(3, "'many'");
    user.set("SPVC_WORKERS", "1");
    Run::of(&mut alone(&user)).ok();
}
