//! The targets on which a function's bits must agree.

use anyhow::Result;
use fastrand::Rng;
use spvc_codegen::{Api, Capability};
use spvc_drivers::Driver;

use super::Function;
use crate::{Features, Setup};

impl Function {
    /// Each driver with each choice of features, except where the device would do the work itself.
    pub fn setups(&self, bits: u32, choices: &[(Driver, Features)]) -> Result<Vec<Setup>> {
        let mut setups = Vec::new();
        for (driver, features) in choices {
            setups.extend(Setup::choose(
                *driver,
                features,
                &[],
                &mut Rng::with_seed(0),
            )?);
        }
        setups.retain(|Setup { target, .. }| {
            let is_emulated = bits == 64 && !target.has(Capability::Float64);
            let is_left_to_opencl =
                target.api() == Api::OpenCl && (self.is_opencls() || self.name == "fma");
            is_emulated || !(self.is_arithmetic() || is_left_to_opencl)
        });
        Ok(setups)
    }
}
