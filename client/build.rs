//! Links the programs at a fixed address.

fn main() {
    // A build starts one for each file. Relocating it would take a tenth of a hit's whole time.
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux")
        && std::env::var("CARGO_CFG_TARGET_ENV").as_deref() == Ok("gnu")
        && std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| !it.contains("crt-static"))
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
