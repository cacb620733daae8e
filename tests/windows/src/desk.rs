//! A Linux server, and a folder in which to run the clients of both systems.

use std::{ops::Deref, path::Path, process::Command};

use spvc_harness::{Run, Sandbox, Server, corpora::slang::slangc, repository, tool};

pub(crate) const PROGRAMS: &str = "target/cross/x86_64-pc-windows-gnu/debug";

/// Dereferences to its sandbox, whose own commands are Linux's.
pub(crate) struct Desk {
    pub(crate) server: Server,
    sandbox: Sandbox,
}

impl Desk {
    pub(crate) fn new() -> Self {
        let server = Server::start(&["--slang", &slangc().to_string_lossy()]);
        Self {
            sandbox: Sandbox::new().using([&server]),
            server,
        }
    }

    /// A Windows program, which finds spvc's on its `PATH`.
    pub(crate) fn wine(&self, program: &Path) -> Command {
        let mut command = self.command("wine");
        command.envs([("WINEDEBUG", "-all"), ("LANG", "C.UTF-8")]);
        command
            .env("WINEPREFIX", tool("wine"))
            .env("WINEPATH", windows_path(&repository(PROGRAMS)));
        command.arg(program);
        command
    }

    /// One of spvc's Windows programs. The words are split at spaces, and then a `~` is a space.
    pub(crate) fn windows_command(&self, name: &str, words: &str) -> Command {
        let mut command = self.wine(&repository(PROGRAMS).join(name).with_extension("exe"));
        command.args(words.split(' ').map(|it| it.replace('~', " ")));
        command
    }

    pub(crate) fn windows(&self, name: &str, words: &str) -> Run {
        Run::of(&mut self.windows_command(name, words))
    }

    /// The folder as Windows spells it, with a `~` for each space.
    pub(crate) fn root(&self) -> String {
        windows_path(&self.path(""))
            .trim_end_matches('\\')
            .replace(' ', "~")
    }
}

impl Deref for Desk {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

/// Wine's drive Z is the whole file system.
fn windows_path(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}
