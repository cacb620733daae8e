//! Finds Slang's library. Only a worker loads it, for its first Slang job, and then keeps it.

mod file_system;
mod library;

use std::{
    cell::OnceCell,
    env, fs,
    path::{Path, PathBuf},
    sync::{LazyLock, OnceLock},
};

use spvc_driver::{Error, ErrorKind, SlangFiles, SlangOutput};

use self::library::Library;

/// The variable of `--slang`, by which the daemon also tells its workers.
pub(crate) const VARIABLE: &str = "SPVC_SLANG";

/// What the library's name starts with.
const STEM: &str = "libslang-compiler.";
const ADVICE: &str = "install Slang 2026.12 or later, with slangc on PATH or named by --slang, and restart the server";

static CHOSEN: OnceLock<Option<PathBuf>> = OnceLock::new();
static INSTALLED: LazyLock<Result<Installed, String>> = LazyLock::new(find);

thread_local! {
    /// Slang's global session belongs to one thread.
    static LOADED: OnceCell<Result<Library, String>> = const { OnceCell::new() };
}

/// Sets the Slang to use, or with `None` leaves it to be found on `PATH`. It is hashed at once, but the daemon
/// does not wait for that.
pub(crate) fn choose(path: Option<PathBuf>) {
    CHOSEN.get_or_init(|| path);
    std::thread::spawn(|| LazyLock::force(&INSTALLED));
}

pub(crate) fn chosen() -> Option<&'static Path> {
    CHOSEN
        .get_or_init(|| env::var_os(VARIABLE).map(PathBuf::from))
        .as_deref()
}

pub(crate) struct Slang;

struct Installed {
    library: PathBuf,
    identity: String,
}

impl spvc_driver::Slang for Slang {
    fn identity(&self) -> Result<&str, &str> {
        INSTALLED
            .as_ref()
            .map(|it| &it.identity[..])
            .map_err(String::as_str)
    }

    fn compile(
        &self,
        identity: &str,
        arguments: &[String],
        files: &SlangFiles,
    ) -> Result<SlangOutput, Error> {
        // What another Slang makes must not be cached under this one's identity.
        if self.identity() != Ok(identity) {
            return Err(ErrorKind::Internal
                .because("Slang has changed since the server started, so restart the server"));
        }
        LOADED.with(|loaded| match loaded.get_or_init(load) {
            Ok(library) => Ok(library.compile(arguments, files)),
            Err(cause) => Err(ErrorKind::Internal.because(cause)),
        })
    }
}

fn load() -> Result<Library, String> {
    let installed = INSTALLED.as_ref()?;
    Library::load(&installed.library).map_err(|cause| format!("cannot load Slang: {cause}"))
}

fn find() -> Result<Installed, String> {
    let library = match chosen() {
        Some(path) => library_at(path).ok_or_else(|| {
            format!(
                "--slang names {}, which has no {STEM}so; {ADVICE}",
                path.display()
            )
        })?,
        None => {
            let folders = env::var_os("PATH").unwrap_or_default();
            let mut programs = env::split_paths(&folders).map(|it| it.join("slangc"));
            programs.find_map(|it| library_at(&it)).ok_or(ADVICE)?
        }
    };
    let mut hasher = blake3::Hasher::new();
    let hashed = fs::File::open(&library).and_then(|it| hasher.update_reader(it));
    hashed.map_err(|error| format!("cannot read {}: {error}", library.display()))?;
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    let version = name.rsplit(".so.0.").next().unwrap_or_default();
    Ok(Installed {
        identity: format!("{version}, {}", &hasher.finalize().to_hex()[..16]),
        library,
    })
}

/// The library itself, or that in a folder, or beside a program, or in the `lib` beside either.
fn library_at(path: &Path) -> Option<PathBuf> {
    let is_library = |path: &Path| {
        path.is_file()
            && path
                .file_name()
                .is_some_and(|it| it.as_encoded_bytes().starts_with(STEM.as_bytes()))
    };
    let path = fs::canonicalize(path).ok()?;
    if is_library(&path) {
        return Some(path);
    }
    let folder = if path.is_dir() { &path } else { path.parent()? };
    ["", "lib", "../lib"].into_iter().find_map(|below| {
        let files = fs::read_dir(folder.join(below))
            .ok()?
            .flatten()
            .map(|it| it.path());
        fs::canonicalize(files.filter(|it| is_library(it)).min()?).ok()
    })
}
