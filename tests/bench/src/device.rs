//! A hit for a device, whose description the client has to read and hash, beside one for a list of features.

use std::{env, fs, process::Command};

use anyhow::Result;
use spvc_harness::{Sandbox, output_of, repository, timing::in_turns, tool};

use crate::drop_in::succeed;

/// `DEVICE` names another description than that of this machine's first device.
pub(crate) fn hit_beside_features() -> Result<()> {
    let user = Sandbox::new();
    let file = user.path("device.json");
    match env::var_os("DEVICE") {
        Some(other) => _ = fs::copy(other, &file)?,
        None => {
            _ = output_of(
                Command::new(tool("vulkan-layers/bin/vulkaninfo"))
                    .args(["--json", "-o"])
                    .arg(&file),
            )?
        }
    }
    println!(
        "\nA whole process on a hit, for a device of {} KB, beside a list of features",
        fs::metadata(file)?.len() / 1000
    );
    let [mut described, mut listed] = [
        "--device device.json",
        "--target vulkan1.3 --features Int8,Int16,Int64",
    ]
    .map(|options| {
        let mut command = user.client_command(&format!("compile -o small.spv {options}"));
        command.arg(repository("docs/examples/saxpy.kir"));
        command
    });
    succeed(&mut described)?;
    succeed(&mut listed)?;
    let [described, listed] = in_turns(
        5,
        [&mut || succeed(&mut described), &mut || {
            succeed(&mut listed)
        }],
    )?;
    println!(
        "  device{described}   features{listed}   {:.2} times as long",
        described.over(&listed)
    );
    Ok(())
}
