//! Compiles and runs the kernels of other people's programs.

mod sources;

use anyhow::Result;
use spvc_client::proto::CompileRequest;
use spvc_drivers::Driver;

pub use self::sources::Program;
use super::compare::Comparison;
use super::signature::{Signature, signatures};
use super::{Route, Source, inputs};
use crate::{Compiler, Tally, Verdict, native_target};

/// OpenCL allows its functions up to 16 ULP, contraction is the compiler's choice, and a kernel has many
/// steps. This is 2^-13.
const TOLERANCE: f64 = 1024.0;

pub struct Selection<'a> {
    pub program: Program,
    pub route: Route,
    /// Only the kernels whose file or name contains this.
    pub only: &'a str,
    pub every: usize,
}

impl Selection<'_> {
    /// Counts the kernels that compile for a device that has nothing but writes to images.
    pub fn compile(&self, compiler: &Compiler) -> Result<Tally> {
        let mut tally = Tally::default();
        self.for_each(&mut tally, |source, kernels| {
            let request = match self
                .route
                .request(source, "vulkan1.1 StorageImageWriteWithoutFormat")?
            {
                Ok(request) => request,
                Err(reason) => return Ok(vec![Verdict::Unusable(reason); kernels.len()]),
            };
            if compiler.try_compile(request.clone())?.is_ok() {
                return Ok(vec![Verdict::Passed; kernels.len()]);
            }
            let alone = |it: &Signature| {
                let result = compiler.try_compile(CompileRequest {
                    entry: it.name.clone(),
                    ..request.clone()
                })?;
                Ok(result.map_or_else(Verdict::Refused, |_| Verdict::Passed))
            };
            kernels.iter().map(alone).collect()
        })?;
        Ok(tally)
    }

    /// A kernel passes if it gives PoCL's results on all the drivers.
    pub fn run(&self, compiler: &Compiler, drivers: &[Driver]) -> Result<Tally> {
        let mut tally = Tally::default();
        self.for_each(&mut tally, |source, kernels| {
            let mut requests = Vec::new();
            for driver in drivers {
                // Emulated subgroups are of 32, as PoCL's are in a workgroup of 32. Hosts count on the size.
                let target = native_target(*driver)?;
                let features = target
                    .split(',')
                    .filter(|it| !it.starts_with("GroupNonUniform"));
                match self
                    .route
                    .request(source, &Vec::from_iter(features).join(","))?
                {
                    Ok(request) => requests.push((*driver, request)),
                    Err(reason) => return Ok(vec![Verdict::Unusable(reason); kernels.len()]),
                }
            }
            kernels
                .iter()
                .map(|kernel| self.judge(compiler, source, kernel, &requests))
                .collect()
        })?;
        Ok(tally)
    }

    fn judge(
        &self,
        compiler: &Compiler,
        source: &Source,
        kernel: &Signature,
        requests: &[(Driver, CompileRequest)],
    ) -> Result<Verdict> {
        if let Some(reason) = self.program.why_not_comparable(&kernel.name) {
            return Ok(Verdict::Unusable(reason.into()));
        }
        let call = inputs::call(kernel, &self.program.conventions(&kernel.name), 1);
        let comparison = Comparison {
            source,
            kernel,
            call,
            tolerance: TOLERANCE,
        };
        let expected = match comparison.expected() {
            Ok(expected) => expected,
            Err(reason) => return Ok(Verdict::Unusable(reason)),
        };
        let mut worst = Verdict::Passed;
        for (driver, request) in requests {
            worst = worst.max(comparison.judge(compiler, request, *driver, &expected)?);
        }
        Ok(worst)
    }

    /// A kernel of a file that several sources share counts once.
    fn for_each(
        &self,
        tally: &mut Tally,
        judge: impl Fn(&Source, &[Signature]) -> Result<Vec<Verdict>>,
    ) -> Result<()> {
        let mut seen = std::collections::BTreeSet::new();
        for source in self.program.sources()?.iter().step_by(self.every) {
            let file = source
                .path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            if !file.contains(self.only) && !source.text.contains(self.only) {
                continue;
            }
            let mut kernels = match signatures(source)? {
                Ok(kernels) => kernels,
                Err(reason) => {
                    tally.add(&file, Verdict::Unusable(reason));
                    continue;
                }
            };
            let key = |it: &Signature| {
                (
                    it.name.clone(),
                    Vec::from_iter(it.parameters.iter().map(|it| it.name.clone())),
                )
            };
            kernels.retain(|it| {
                (file.contains(self.only) || it.name.contains(self.only)) && seen.insert(key(it))
            });
            for (kernel, verdict) in kernels.iter().zip(judge(source, &kernels)?) {
                tally.add(format!("{file}: {}", kernel.name), verdict);
            }
        }
        Ok(())
    }
}
