//! The soak's requests, and the right answer to each.

use fastrand::Rng;
use spvc_client::{
    Error, Result, blocking,
    proto::{CompileRequest, CompileResponse},
};
use spvc_harness::{Server, client_of, kernels};

const TARGETS: [(&str, &str); 5] = [
    ("vulkan1.2", "Int64"),
    ("vulkan1.1", "-Int64"),
    ("opengl4.5", "-Int64"),
    ("opencl1.2", "Int64"),
    ("vulkan1.3", "all"),
];

pub(crate) struct Workload {
    /// For each seed, the key and the module's hash that a server gave with no load and no faults.
    answers: Vec<(String, blake3::Hash)>,
}

pub(crate) enum Expected {
    Module { seed: usize, parameter: String },
    ErrorOnLine(u32),
}

pub(crate) enum Verdict {
    Right,
    Wrong(String),
    Missing(String),
}

impl Workload {
    pub(crate) fn new(keys: usize) -> Self {
        let reference = Server::for_benchmark(&[]);
        let client = blocking::Client::new(client_of([&reference])).unwrap();
        let mut answers = vec![(String::new(), blake3::hash(b"")); keys];
        let requests = (0..keys).map(|seed| request(seed, |source| source));
        for (seed, result) in client.compile_batch(requests) {
            let response = result.unwrap();
            answers[seed] = (response.key, blake3::hash(&response.module));
        }
        Self { answers }
    }

    /// Picks a request. A few kernels are picked often, and most seldom. One request in five is
    /// renamed, so its bytes are new but its structure is not. One in twenty does not compile.
    pub(crate) fn draw(&self, random: &mut Rng) -> (CompileRequest, Expected) {
        let seed = (random.f64().powi(3) * self.answers.len() as f64) as usize;
        let parameter = match random.u32(..20) {
            0 => {
                let blank_lines = random.u32(..100);
                let padding = "\n".repeat(blank_lines as usize);
                let spoil = |source: String| padding + &source.replacen("add(", "unknown(", 1);
                return (request(seed, spoil), Expected::ErrorOnLine(blank_lines + 2));
            }
            1..5 => format!("values_{}", random.u32(..)),
            _ => "values".into(),
        };
        let request = request(seed, |source| source.replace("values", &parameter));
        (request, Expected::Module { seed, parameter })
    }

    pub(crate) fn judge(&self, expected: &Expected, result: Result<CompileResponse>) -> Verdict {
        let right = match (expected, &result) {
            (Expected::Module { seed, parameter }, Ok(response)) => {
                let (key, hash) = &self.answers[*seed];
                let entry_points = response.reflection.iter().flat_map(|all| &all.entry_points);
                let parameters = entry_points.flat_map(|entry| &entry.parameters);
                (&response.key, &blake3::hash(&response.module)) == (key, hash)
                    && parameters.map(|each| &each.name).eq([parameter])
            }
            (Expected::ErrorOnLine(line), Err(Error::Refused(problem))) => problem
                .diagnostics
                .first()
                .is_some_and(|first| first.line == *line),
            (Expected::ErrorOnLine(_), Ok(_)) => false,
            (_, Err(error)) => return Verdict::Missing(error.to_string()),
        };
        match right {
            true => Verdict::Right,
            false => Verdict::Wrong(format!("{:?}", result.map(|response| response.key))),
        }
    }
}

fn request(seed: usize, edit: impl FnOnce(String) -> String) -> CompileRequest {
    let (target, feature) = TARGETS[seed % TARGETS.len()];
    CompileRequest {
        target: target.into(),
        features: vec![feature.into()],
        ..kernels::request(edit(kernels::hash(seed as u32, 1 + seed as u32 % 16)))
    }
}
