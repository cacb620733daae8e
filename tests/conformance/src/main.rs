//! The command line for case files, the full sweep and the benchmark. `cargo test` runs a sample of the
//! same checks.

use std::{fs, num::NonZero, path::PathBuf, process::ExitCode, thread, time::Duration};

use anyhow::{Result, anyhow, ensure};
use clap::{Args, Parser, builder::PossibleValuesParser};
use fastrand::Rng;
use spvc_codegen::Target;
use spvc_conformance::{
    Features, Source, accuracy, benchmark, cases,
    matrix::Shape,
    programs::Program,
    sweep::{Plan, Subject},
    tensors::TensorKernel,
};
use spvc_drivers::Driver;
use spvc_harness::describe;
use spvc_interpreter::Scalar;

/// Checks spvc's generated code on real drivers.
#[derive(Parser)]
enum Command {
    /// Checks case files, or all under a folder
    Cases {
        #[arg(default_value = cases::FOLDER)]
        paths: Vec<PathBuf>,
        /// Only the cases whose name holds this
        #[arg(long, default_value = "")]
        name: String,
        #[command(flatten)]
        drivers: Drivers,
    },
    /// Tries every operation on every type against the interpreter
    Matrix {
        /// Scalar types, such as `u33,i64,f16,bool` [default: all 2,052]
        #[arg(long, value_delimiter = ',')]
        types: Vec<Scalar>,
        /// Leaves out types wider than this
        #[arg(long, default_value_t = 1024)]
        widest: u32,
        /// Vector lengths, with 1 for scalars [default: 1 and a choice of others]
        #[arg(long, value_delimiter = ',')]
        lanes: Vec<usize>,
        /// Operations, such as `div,cast` [default: all]
        #[arg(long, value_delimiter = ',')]
        operations: Vec<String>,
        #[command(flatten)]
        sweep: Sweep,
    },
    /// Tries random programs against the interpreter, with seeds counting up from --seed
    Programs {
        #[arg(long, default_value_t = 1000)]
        count: u64,
        #[command(flatten)]
        sweep: Sweep,
    },
    /// Copies the parts of random types between every kind of memory, with seeds counting up from --seed
    Layouts {
        #[arg(long, default_value_t = 1000)]
        count: u64,
        #[command(flatten)]
        sweep: Sweep,
    },
    /// Tries random cooperative matrices and vectors against the interpreter, with seeds counting up from --seed
    Tensors {
        #[arg(long, default_value_t = 1000)]
        count: u64,
        #[command(flatten)]
        sweep: Sweep,
    },
    /// Prints each float function's largest error, and fails if drivers differ or it is out of bounds
    Accuracy {
        /// [default: all]
        functions: Vec<String>,
        #[arg(long, value_delimiter = ',', default_values_t = [16, 32, 64])]
        bits: Vec<u32>,
        /// Random inputs, besides the hard cases
        #[arg(long, default_value_t = 100_000)]
        count: usize,
        /// Tries all 2^32 inputs of `f32` instead
        #[arg(long, conflicts_with_all = ["bits", "count"])]
        every_input: bool,
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[command(flatten)]
        drivers: Drivers,
        /// As for `matrix`
        #[arg(long, default_values = ["all"], allow_hyphen_values = true)]
        features: Vec<Features>,
    },
    /// Times generated code beside hand-written GLSL
    Benchmark {
        #[arg(long, default_value = "gpu-vulkan")]
        driver: Driver,
        /// A folder that `peers` has filled [default: run glslc now]
        #[arg(long)]
        peers: Option<PathBuf>,
        /// Elements for a simple kernel, as a power of two
        #[arg(long, default_value_t = 24, value_parser = clap::value_parser!(u32).range(13..=28))]
        scale: u32,
        /// Only the kernels whose title holds this
        #[arg(long, default_value = "")]
        title: String,
    },
    /// Compiles the benchmark's GLSL, for a machine that has no glslc
    Peers { folder: PathBuf },
    /// Prints a file's module, then validates it
    Show {
        path: PathBuf,
        environment: String,
        features: Vec<String>,
        /// Prints the IR after this pass instead
        #[arg(long, value_name = "PASS", value_parser = PossibleValuesParser::new(spvc_codegen::pass_names()))]
        after: Option<String>,
    },
    /// Lists what each driver has
    Drivers(Drivers),
}

#[derive(Args)]
struct Drivers {
    /// Any of lavapipe, new-lavapipe, swiftshader, llvmpipe, clover, pocl, gpu-vulkan and gpu-opengl
    #[arg(long, value_delimiter = ',', default_values_t = Driver::CPU)]
    drivers: Vec<Driver>,
}

#[derive(Args)]
struct Sweep {
    #[command(flatten)]
    drivers: Drivers,
    /// `bare`, `all`, `mixed` (a random combination), `every` (all combinations) or a list such as `Int64,Int8`; repeatable
    #[arg(long, default_values = ["bare", "all", "mixed"], allow_hyphen_values = true)]
    features: Vec<Features>,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// [default: one for each core]
    #[arg(long)]
    threads: Option<NonZero<usize>>,
    /// Begins no kernel after this many seconds
    #[arg(long)]
    seconds: Option<u64>,
    /// Fails even on what the language lets drivers do with floats
    #[arg(long)]
    strict: bool,
    /// Cuts each kernel that fails down to the least that still does, for at most so many seconds
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_value_t = 0, default_missing_value = "60")]
    narrow: u64,
    /// Where kernels that fail are saved, as case files
    #[arg(long, default_value = "target/failures")]
    save: PathBuf,
    /// Prints the kernels, and runs nothing
    #[arg(long)]
    print: bool,
}

fn main() -> ExitCode {
    spvc_harness::use_driver_processes();
    let result = run(Command::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if result.is_ok() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Cases {
            paths,
            name,
            drivers,
        } => check_cases(&paths, &name, &drivers.drivers)?,
        Command::Matrix {
            types,
            widest,
            lanes,
            operations,
            sweep,
        } => {
            let mut scalars = if types.is_empty() {
                Shape::scalars(1..=1024)
            } else {
                types
            };
            scalars.retain(|scalar| scalar.bits() <= widest);
            let shapes = scalars.into_iter().flat_map(|scalar| match &lanes[..] {
                [] => Shape::usual(scalar, sweep.seed),
                lanes => lanes.iter().map(|&lanes| Shape { scalar, lanes }).collect(),
            });
            let mut kernels: Vec<_> = shapes
                .flat_map(|shape| shape.kernels(&operations, sweep.seed))
                .collect();
            // The order is shuffled, so that a sweep that runs out of time has still sampled every part
            // of the matrix.
            Rng::with_seed(sweep.seed).shuffle(&mut kernels);
            sweep.run(&kernels)?;
        }
        Command::Programs { count, sweep } => sweep.run_seeds(count, Program::new)?,
        Command::Layouts { count, sweep } => sweep.run_seeds(count, Program::of_layout)?,
        Command::Tensors { count, sweep } => sweep.run_seeds(count, TensorKernel::new)?,
        Command::Accuracy {
            functions,
            bits,
            count,
            every_input,
            seed,
            drivers,
            features,
        } => {
            let with_each =
                |driver: &Driver| Vec::from_iter(features.iter().map(|it| (*driver, it.clone())));
            let choices: Vec<_> = drivers.drivers.iter().flat_map(with_each).collect();
            let widths = if every_input { vec![32] } else { bits };
            accuracy::report(&functions, &widths, &choices, |function, bits, setups| {
                match every_input {
                    true => function.exhaust(setups),
                    false => function.sample(bits, setups, count, seed),
                }
            })?;
        }
        Command::Benchmark {
            driver,
            peers,
            scale,
            title,
        } => {
            let folder = peers.clone().unwrap_or("target/peers".into());
            if peers.is_none() {
                benchmark::compile_peers(&folder)?;
            }
            let (load, turn) = (1 << scale, Duration::from_millis(300));
            let settings = benchmark::Settings {
                driver,
                load,
                turn,
                title,
            };
            println!("{}", benchmark::time_kernels(&folder, &settings)?);
            println!("{}", benchmark::time_floats(&settings)?);
            if "tensor".contains(&settings.title) {
                println!("{}", benchmark::time_tensors(&folder, &settings)?);
            }
            print!("{}", benchmark::measure_wide_modules()?);
        }
        Command::Peers { folder } => benchmark::compile_peers(&folder)?,
        Command::Show {
            path,
            environment,
            features,
            after,
        } => {
            let target = Target::new(&environment, None, features.iter().map(String::as_str))?;
            let source = Source::new(&fs::read_to_string(path)?, None)?;
            if let Some(pass) = after {
                print!("{}", source.ir_after(&target, &pass)?);
                return Ok(());
            }
            let module = source.emit(&target)?;
            print!("{}", module.disassemble()?);
            module.validate()?;
        }
        Command::Drivers(Drivers { drivers }) => {
            for driver in drivers {
                let device = describe(driver)?;
                println!(
                    "{driver}: {}\n  {} {}",
                    device.name,
                    device.environment,
                    device.features.join(",")
                );
            }
        }
    }
    Ok(())
}

fn check_cases(paths: &[PathBuf], name: &str, drivers: &[Driver]) -> Result<()> {
    let mut cases = paths
        .iter()
        .map(|path| cases::load(path))
        .collect::<Result<Vec<_>>>()?
        .concat();
    cases.retain(|case| case.name.contains(name));
    let (mut runs, mut failures) = (0, 0);
    for case in &cases {
        match case.check(drivers) {
            Ok(count) => runs += count,
            Err(error) => {
                println!("FAILED {}\n{error:#}\n", case.name);
                failures += 1;
            }
        }
    }
    println!(
        "{} of {} cases passed, with {runs} runs on drivers.",
        cases.len() - failures,
        cases.len()
    );
    ensure!(!cases.is_empty(), "no case matches");
    if failures == 0 {
        Ok(())
    } else {
        Err(anyhow!("{failures} cases failed"))
    }
}

impl Sweep {
    fn run_seeds<S: Subject>(&self, count: u64, generate: fn(u64) -> S) -> Result<()> {
        self.run(
            &(self.seed..self.seed + count)
                .map(generate)
                .collect::<Vec<_>>(),
        )
    }

    fn run(&self, subjects: &[impl Subject]) -> Result<()> {
        if self.print {
            subjects
                .iter()
                .for_each(|it| print!("// {}\n{}", it.name(), it.text()));
            return Ok(());
        }
        let plan = Plan {
            drivers: self.drivers.drivers.clone(),
            features: self.features.clone(),
            seed: self.seed,
            strict: self.strict,
            narrow: Duration::from_secs(self.narrow),
            folder: Some(self.save.clone()),
        };
        let threads = self
            .threads
            .map_or_else(thread::available_parallelism, Ok)?;
        let report = plan.run_all(
            subjects,
            threads.get(),
            self.seconds.map(Duration::from_secs),
        )?;
        print!("{} kernels\n{report}", subjects.len());
        report.verdict()
    }
}
