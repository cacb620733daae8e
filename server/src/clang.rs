//! Finds clang, and runs it for the compiler with no sight of this machine's files.

use std::{
    env, fs,
    io::{self, Seek, Write},
    os::fd::AsRawFd,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{LazyLock, OnceLock},
    time::SystemTime,
};

use serde_json::json;
use spvc_driver::{ClangOutput, Error, ErrorKind, VirtualFile};

use crate::workers;

/// The first whose SPIR-V back end takes real programs.
const OLDEST: u32 = 22;

/// The variable of `--clang`, by which the daemon also tells its workers.
pub(crate) const VARIABLE: &str = "SPVC_CLANG";

/// The header of OpenCL C's types, which comes with clang.
const HEADER: &str = "opencl-c-base.h";
const HEADER_FOLDER: &str = "/spvc/clang";

static CHOSEN: OnceLock<Option<PathBuf>> = OnceLock::new();
static INSTALLED: LazyLock<Result<Installed, String>> = LazyLock::new(find);

/// Sets the program to use, or with `None` leaves it to be found on `PATH`. It is asked for its version at
/// once, but the daemon does not wait for that.
pub(crate) fn choose(program: Option<PathBuf>) {
    CHOSEN.get_or_init(|| program);
    std::thread::spawn(|| LazyLock::force(&INSTALLED));
}

pub(crate) fn chosen() -> Option<&'static Path> {
    CHOSEN
        .get_or_init(|| env::var_os(VARIABLE).map(PathBuf::from))
        .as_deref()
}

pub(crate) struct Clang;

struct Installed {
    program: PathBuf,
    identity: String,
    header: PathBuf,
    modified: Option<SystemTime>,
}

impl spvc_driver::Clang for Clang {
    fn identity(&self) -> Result<&str, &str> {
        INSTALLED
            .as_ref()
            .map(|it| &it.identity[..])
            .map_err(String::as_str)
    }

    fn run(&self, arguments: &[String], files: &[VirtualFile]) -> Result<ClangOutput, Error> {
        let installed = INSTALLED
            .as_ref()
            .map_err(|it| ErrorKind::UnknownLanguage.because(it))?;
        // What another clang makes must not be cached under this one's identity.
        if modified(&installed.program) != installed.modified {
            return Err(ErrorKind::Internal
                .because("clang has changed since the server started, so restart the server"));
        }
        let output = installed
            .run(arguments, files)
            .map_err(|error| match error.kind() {
                io::ErrorKind::ArgumentListTooLong => {
                    ErrorKind::OverLimit.because("the defines are too long for clang")
                }
                _ => ErrorKind::Internal.because(format!("cannot run clang: {error}")),
            })?;
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        if !output.status.success()
            && ["LLVM ERROR: out of memory", "std::bad_alloc"]
                .iter()
                .any(|it| messages.contains(it))
        {
            return Err(
                ErrorKind::OverLimit.because("clang was stopped at the server's memory cap")
            );
        }
        Ok(ClangOutput {
            product: output.status.success().then_some(output.stdout),
            messages,
        })
    }
}

impl Installed {
    /// `-nostdinc` would still let a source include any absolute path. An overlay that only redirects does not.
    fn run(&self, arguments: &[String], files: &[VirtualFile]) -> io::Result<std::process::Output> {
        let entry = |path: &str, real: &Path| json!({ "type": "file", "name": path, "external-contents": real });
        let mut roots = vec![entry(&format!("{HEADER_FOLDER}/{HEADER}"), &self.header)];
        let mut open = Vec::new();
        for file in files {
            let (handle, real) = inherited_file(&file.content)?;
            roots.extend(file.paths.iter().map(|path| entry(path, &real)));
            open.push(handle);
        }
        let overlay = json!({ "version": 0, "redirecting-with": "redirect-only", "use-external-names": false, "roots": roots });
        let (_overlay, overlay_path) = inherited_file(overlay.to_string().as_bytes())?;
        let mut command = Command::new(&self.program);
        command.args(["-cc1", "-ivfsoverlay"]).arg(overlay_path);
        command
            .args([
                "-nostdsysteminc",
                "-nobuiltininc",
                "-isystem",
                HEADER_FOLDER,
            ])
            .args(arguments);
        // clang crashes unless the overlay has its working folder.
        command
            .current_dir("/")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child = command.spawn()?;
        workers::limit_child(&child)?;
        child.wait_with_output()
    }
}

/// A file with no name, which goes when this process does, and the path by which a child reads it.
fn inherited_file(content: &[u8]) -> io::Result<(fs::File, PathBuf)> {
    #[cfg(target_os = "linux")]
    let mut file = fs::File::from(rustix::fs::memfd_create(
        "spvc",
        rustix::fs::MemfdFlags::empty(),
    )?);
    #[cfg(not(target_os = "linux"))]
    let mut file = tempfile::tempfile()?;
    rustix::io::fcntl_setfd(&file, rustix::io::FdFlags::empty())?;
    file.write_all(content)?;
    file.rewind()?;
    let path = format!("/dev/fd/{}", file.as_raw_fd()).into();
    Ok((file, path))
}

fn find() -> Result<Installed, String> {
    if let Some(program) = chosen() {
        let found = program
            .parent()
            .is_none_or(|it| it.as_os_str().is_empty())
            .then(|| on_path(program))
            .flatten();
        return probe(found.as_deref().unwrap_or(program)).map_err(|reason| {
            format!(
                "--clang names {}, which {reason}; install clang {OLDEST} or later",
                program.display()
            )
        });
    }
    // The oldest comes first, since it is the one that is tested.
    let names = (OLDEST..OLDEST + 20)
        .map(|it| format!("clang-{it}"))
        .chain(["clang".into()]);
    let found = names
        .filter_map(|name| probe(&on_path(name.as_ref())?).ok())
        .next();
    found.ok_or_else(|| format!("install clang {OLDEST} or later (on Debian, the package clang-{OLDEST}), on PATH or named by --clang, and restart the server"))
}

fn on_path(name: &Path) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|it| it.is_file())
}

/// One dry run tells clang's version and where its header is.
fn probe(program: &Path) -> Result<Installed, String> {
    let program = std::path::absolute(program).map_err(|error| format!("is no path: {error}"))?;
    let mut command = Command::new(&program);
    command
        .args(["-###", "--target=spirv64", "-fsyntax-only", "-x", "cl", "-"])
        .stdin(Stdio::null());
    let output = command
        .output()
        .map_err(|error| format!("cannot be run: {error}"))?;
    let text = String::from_utf8_lossy(&output.stderr);
    let version = text
        .lines()
        .find(|it| it.contains("clang version "))
        .ok_or("is not clang")?;
    let major = version
        .split("clang version ")
        .last()
        .and_then(|it| it.split('.').next()?.parse().ok());
    if major.is_none_or(|it: u32| it < OLDEST) {
        return Err(format!("is {version}"));
    }
    let resources = text
        .split_once("\"-resource-dir\" \"")
        .and_then(|it| it.1.split('"').next());
    let header = Path::new(resources.unwrap_or_default())
        .join("include")
        .join(HEADER);
    let mut hasher = blake3::Hasher::new();
    hasher
        .update(&fs::read(&header).map_err(|error| format!("lacks its header {HEADER}: {error}"))?);
    // Two builds may state one version.
    hasher.update(
        &fs::metadata(&program)
            .map_or(0, |it| it.len())
            .to_le_bytes(),
    );
    let identity = format!("{version}, {}", &hasher.finalize().to_hex()[..16]);
    Ok(Installed {
        modified: modified(&program),
        program,
        identity,
        header,
    })
}

fn modified(program: &Path) -> Option<SystemTime> {
    fs::metadata(program).and_then(|it| it.modified()).ok()
}
