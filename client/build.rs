//! Links the programs so that they start quickly, since a build starts one for each file.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux")
        && std::env::var("CARGO_CFG_TARGET_ENV").as_deref() == Ok("gnu")
        && std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| !it.contains("crt-static"))
    {
        // Relocating them would take a tenth of a hit's whole time.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder linked in, there is one library fewer to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
}
