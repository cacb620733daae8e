//! What the server says about itself.

use std::sync::Arc;

use spvc_codegen::{Environment, Feature, SpirvVersion, Target};
use spvc_driver::{Device, Devices, MAX_DISASSEMBLY_BYTES, MAX_SOURCE_BYTES};
use spvc_frontend::preprocess;
use spvc_ir::limits;
use spvc_proto::v1::{self, GetStatsResponse, ListTargetsResponse};

use super::{REQUEST_BYTES, Service};
use crate::{
    compiler::{COMPILER, fingerprint},
    failure::Kind,
    wire::{MAX_DEVICES, MAX_FIELDS, MAX_OPTION_BYTES, MAX_STAGES},
    workers::MAX_ANSWER_BYTES,
};

const LIMITS: [(&str, usize); 27] = [
    ("request_bytes", REQUEST_BYTES),
    ("request_fields", MAX_FIELDS),
    ("answer_bytes", MAX_ANSWER_BYTES),
    ("disassembly_bytes", MAX_DISASSEMBLY_BYTES),
    ("source_bytes", MAX_SOURCE_BYTES),
    ("option_bytes", MAX_OPTION_BYTES),
    ("devices", MAX_DEVICES),
    ("device_bytes", spvc_device::MAX_DESCRIPTION_BYTES),
    ("stages", MAX_STAGES),
    ("include_depth", preprocess::MAX_INCLUDE_DEPTH),
    ("preprocessor_read_bytes", preprocess::MAX_READ_BYTES),
    ("preprocessed_bytes", preprocess::MAX_KEPT_BYTES),
    ("block_depth", limits::MAX_BLOCK_DEPTH),
    ("expression_depth", limits::MAX_EXPRESSION_DEPTH),
    ("type_depth", limits::MAX_TYPE_DEPTH),
    ("definition_depth", limits::MAX_DEFINITION_DEPTH),
    ("branches", limits::MAX_BRANCHES),
    ("case_values", limits::MAX_CASE_VALUES),
    ("instructions", limits::MAX_INSTRUCTIONS),
    ("operands", limits::MAX_OPERANDS),
    ("parameters", limits::MAX_PARAMETERS),
    ("fields", limits::MAX_FIELDS),
    ("type_bytes", limits::MAX_TYPE_BYTES as usize),
    ("value_bytes", limits::MAX_VALUE_BYTES as usize),
    ("token_bytes", limits::MAX_TOKEN_BYTES),
    ("integer_bits", limits::MAX_INTEGER_BITS as usize),
    ("lanes", limits::MAX_LANES as usize),
];

impl Service {
    pub(crate) fn targets(&self) -> ListTargetsResponse {
        let targets = Environment::ALL.map(Target::bare);
        let allowed = |feature: &Feature| targets.iter().any(|target| target.allows(*feature));
        let own = ("spvc".into(), env!("CARGO_PKG_VERSION").into());
        let tools = COMPILER
            .tools()
            .map(|tool| (tool.name.into(), tool.version));
        ListTargetsResponse {
            environments: targets.iter().map(describe).collect(),
            features: names(Feature::all().filter(allowed)),
            languages: names(COMPILER.language_names()),
            limits: LIMITS.map(|(name, most)| (name.into(), most as u64)).into(),
            versions: tools.chain([own]).collect(),
            compiler: fingerprint().into(),
            devices: spvc_device::built_in_devices()
                .iter()
                .map(summarize)
                .collect(),
        }
    }

    pub(crate) fn stats(&self) -> GetStatsResponse {
        let (metrics, tiers) = (&self.metrics, self.cache.stats());
        GetStatsResponse {
            compiler: fingerprint().into(),
            uptime_seconds: self.started.elapsed().as_secs(),
            requests: metrics.requests.get(),
            hits: tiers.iter().map(|tier| tier.hits).sum(),
            misses: metrics.misses.get(),
            failures: metrics.failures.total(),
            shed: metrics.failures.of(Kind::Overloaded.name()),
            compiles: metrics.compiles.get(),
            queued: metrics.queued.get() as u64,
            workers: metrics.workers.get() as u64,
            busy_workers: metrics.busy_workers.get() as u64,
            worker_restarts: metrics.worker_restarts.total(),
            tiers,
            front_end_runs: metrics.front_end_runs.get(),
        }
    }

    pub(crate) fn render_metrics(&self) -> String {
        self.cache.stats();
        self.metrics.render(self.budget)
    }
}

fn describe(bare: &Target) -> v1::Environment {
    let environment = bare.environment();
    let versions = (0..).map(|minor| SpirvVersion { minor }.to_string());
    let takes = |version: &String| Target::new(environment.name(), Some(version), []).is_ok();
    v1::Environment {
        name: environment.to_string(),
        spirv_versions: versions.take_while(takes).collect(),
        default_spirv_version: bare.spirv_version().to_string(),
        bare_features: names(bare.features()),
        optional_features: names(bare.allowed_features().filter(|it| !bare.has(*it))),
    }
}

fn summarize(device: &Arc<Device>) -> v1::DeviceSummary {
    let target = Devices(vec![device.clone()]).target(None, None, []);
    let (target, bare) = (
        target.expect("no name can be wrong"),
        Target::bare(device.environment()),
    );
    v1::DeviceSummary {
        name: device.name().into(),
        environment: device.environment().to_string(),
        features: names(target.features().filter(|it| !bare.has(*it))),
        limits: device
            .limits()
            .map(|(name, value)| (name.into(), value))
            .collect(),
        subgroup_sizes: device
            .subgroup_sizes()
            .into_iter()
            .flat_map(<[u32; 2]>::from)
            .collect(),
    }
}

fn names(items: impl IntoIterator<Item: ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
