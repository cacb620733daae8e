//! A driver in a process of its own, so that one that crashes or hangs fails a single job.

use std::{
    env,
    io::{self, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    process::{self, Child, Command},
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Description, Device, Driver, Job, Outcome};

const DRIVER_VARIABLE: &str = "SPVC_SERVE_DRIVER";
const POCL_VENDORS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../target/tools/pocl/etc/OpenCL/vendors"
);
const NEW_LAVAPIPE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/tools/lavapipe");
/// The seconds after which a driver counts as hung.
const TIMEOUT_VARIABLE: &str = "SPVC_DRIVER_TIMEOUT";
/// This is far longer than any job takes, even on a busy machine.
const DEFAULT_TIMEOUT: u64 = 120;

/// A copy of this program that serves one driver, and is started again if it dies. The program's
/// `main` must begin with [`serve_if_asked`].
pub struct DriverProcess {
    driver: Driver,
    description: Description,
    server: Option<Server>,
}

/// Serves a driver and exits, if a [`DriverProcess`] started this program.
pub fn serve_if_asked() {
    let Ok(name) = env::var(DRIVER_VARIABLE) else {
        return;
    };
    // This returns an error when the parent closes the socket, which is the normal way to stop.
    let _ = serve(&name);
    process::exit(0);
}

impl DriverProcess {
    pub fn start(driver: Driver) -> Result<Self> {
        let (server, description) = Server::start(driver)?;
        Ok(Self {
            driver,
            description,
            server: Some(server),
        })
    }
}

impl Device for DriverProcess {
    fn description(&self) -> &Description {
        &self.description
    }

    fn run(&mut self, job: &Job) -> Result<Outcome> {
        let mut server = match self.server.take() {
            Some(server) => server,
            None => Server::start(self.driver)?.0,
        };
        send(&server.socket, job)?;
        let outcome = server.reply()?;
        // A driver that failed may have lost its device, so only one that succeeded is kept.
        self.server = Some(server);
        Ok(outcome)
    }
}

struct Server {
    child: Child,
    socket: UnixStream,
}

impl Server {
    fn start(driver: Driver) -> Result<(Self, Description)> {
        let (socket, theirs) = UnixStream::pair()?;
        let seconds = env::var(TIMEOUT_VARIABLE).map_or(Ok(DEFAULT_TIMEOUT), |it| it.parse());
        let seconds = seconds.with_context(|| format!("{TIMEOUT_VARIABLE} is no number"))?;
        socket.set_read_timeout(Some(Duration::from_secs(seconds)))?;
        let libraries = format!("{NEW_LAVAPIPE}/lib");
        let manifest = format!(
            "{NEW_LAVAPIPE}/share/vulkan/icd.d/lvp_icd.{}.json",
            env::consts::ARCH
        );
        let settings: &[(_, &str)] = match driver {
            // Its LLVM needs a newer C++ library than this program links.
            Driver::NewLavapipe => &[
                ("VK_ICD_FILENAMES", &manifest),
                ("LD_LIBRARY_PATH", &libraries),
            ],
            Driver::Clover => &[("LP_CL", "1"), ("OCL_ICD_VENDORS", "mesa.icd")],
            // By default PoCL may repeat a load after a store has changed what it reads.
            Driver::Pocl => &[
                ("OCL_ICD_VENDORS", POCL_VENDORS),
                ("POCL_PREGION_VALUE_REMAT", "0"),
            ],
            _ => &[],
        };
        // Drivers print to standard output, so replies go back through standard input's socket.
        let child = Command::new(env::current_exe()?)
            .env(DRIVER_VARIABLE, driver.name())
            .envs(settings.iter().copied())
            .stdin(OwnedFd::from(theirs))
            .spawn()?;
        let mut server = Self { child, socket };
        let description = server.reply()?;
        Ok((server, description))
    }

    fn reply<T: DeserializeOwned>(&mut self) -> Result<T> {
        match receive::<Result<T, String>>(&self.socket) {
            Ok(reply) => reply.map_err(|message| anyhow!(message)),
            Err(error) => {
                self.child.kill()?;
                Err(anyhow!(
                    "the driver crashed or hung ({}; {error})",
                    self.child.wait()?
                ))
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn serve(name: &str) -> Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut device = name
        .parse()
        .and_then(Driver::open)
        .map_err(|error| format!("{error:#}"));
    send(&socket, &device.as_ref().map(|device| device.description()))?;
    while let Ok(device) = &mut device {
        let outcome = device.run(&receive(&socket)?);
        send(&socket, &outcome.map_err(|error| format!("{error:#}")))?;
    }
    Ok(())
}

fn send(mut socket: &UnixStream, message: &impl Serialize) -> Result<()> {
    let bytes = postcard::to_stdvec(message)?;
    socket.write_all(&bytes.len().to_le_bytes())?;
    Ok(socket.write_all(&bytes)?)
}

fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> Result<T> {
    let mut length = [0; size_of::<usize>()];
    socket.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_le_bytes(length)];
    socket.read_exact(&mut bytes)?;
    Ok(postcard::from_bytes(&bytes)?)
}
