//! The counters behind `/metrics` and `/v1/stats`.

use std::time::{Duration, Instant};

use prometheus_client::{
    encoding::prometheus_text,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
        info::Info,
    },
    registry::{Metric, Registry},
};

use crate::{budget::Budget, compiler::fingerprint};

/// A metric with one label.
type Labelled<M> = Family<[(&'static str, &'static str); 1], M>;

pub(crate) struct Metrics {
    pub(crate) requests: Counter,
    pub(crate) misses: Counter,
    pub(crate) failures: CounterByCause,
    pub(crate) compiles: Counter,
    pub(crate) front_end_runs: Counter,
    pub(crate) worker_jobs: Counter,
    pub(crate) queued: Gauge,
    pub(crate) workers: Gauge,
    pub(crate) busy_workers: Gauge,
    pub(crate) worker_restarts: CounterByCause,
    pub(crate) connections: Gauge,
    pub(crate) dropped_connections: CounterByCause,
    budget: BudgetMetrics,
    pub(crate) memory: TierMetrics,
    pub(crate) in_flight: TierMetrics,
    pub(crate) disk: TierMetrics,
    pub(crate) shared: TierMetrics,
    pub(crate) stages: Stages,
    registry: Registry,
}

#[derive(Clone)]
pub(crate) struct TierMetrics {
    pub(crate) name: &'static str,
    pub(crate) hits: Counter,
    pub(crate) errors: Counter,
    pub(crate) skipped: Counter,
    pub(crate) bytes: Gauge,
    pub(crate) up: Gauge,
}

/// Each by share.
struct BudgetMetrics {
    capacity: Labelled<Gauge>,
    used: Labelled<Gauge>,
    waiters: Labelled<Gauge>,
}

pub(crate) struct Stages {
    pub(crate) request: Stage,
    pub(crate) check: Stage,
    pub(crate) disk: Stage,
    pub(crate) shared: Stage,
    pub(crate) queue: Stage,
    pub(crate) front_end: Stage,
    pub(crate) emit: Stage,
    pub(crate) optimize: Stage,
    pub(crate) validate: Stage,
}

/// How long one step of a request takes.
#[derive(Clone)]
pub(crate) struct Stage(Histogram);

/// A count of something rare, by its cause.
pub(crate) struct CounterByCause {
    by_cause: Labelled<Counter>,
    total: Counter,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::with_prefix("spvc");
        let r = &mut registry;
        let build = [
            ("version", env!("CARGO_PKG_VERSION")),
            ("compiler", fingerprint()),
        ];
        r.register("build", "The version and fingerprint", Info::new(build));
        let [memory, in_flight, disk, shared] =
            TierMetrics::register(r, ["memory", "in-flight", "disk", "shared"]);
        Self {
            requests: add(r, "requests", "Compile requests, and jobs of batches"),
            misses: add(r, "cache_misses", "Requests that started a compile"),
            failures: CounterByCause::register(r, "failures", "Compile requests that failed"),
            compiles: add(
                r,
                "compiles",
                "Modules that the workers were given to build",
            ),
            front_end_runs: add(
                r,
                "front_end_runs",
                "Runs of glslang, naga, clang or the assembler",
            ),
            worker_jobs: add(
                r,
                "worker_jobs",
                "Jobs of any kind that were handed to a worker",
            ),
            queued: add(r, "queue_length", "Jobs waiting for a worker"),
            workers: add(r, "workers", "The size of the worker pool"),
            busy_workers: add(r, "workers_busy", "Workers now compiling"),
            worker_restarts: CounterByCause::register(
                r,
                "worker_restarts",
                "Workers that were replaced",
            ),
            connections: add(r, "connections", "Open connections"),
            dropped_connections: CounterByCause::register(
                r,
                "connections_dropped",
                "Connections closed for being stalled, or idle when room was short",
            ),
            budget: BudgetMetrics {
                capacity: add(
                    r,
                    "memory_budget_bytes",
                    "The size of a share of the budget",
                ),
                used: add(r, "memory_used_bytes", "What is held of a share"),
                waiters: add(r, "memory_waiters", "Requests waiting for a share"),
            },
            memory,
            in_flight,
            disk,
            shared,
            stages: Stages::register(r),
            registry,
        }
    }

    /// Writes all metrics in Prometheus's text format.
    pub(crate) fn render(&self, budget: &Budget) -> String {
        for share in budget.shares() {
            for (gauges, value) in [
                (&self.budget.capacity, share.capacity()),
                (&self.budget.used, share.used()),
                (&self.budget.waiters, share.waiters()),
            ] {
                (gauges.get_or_create(&[("share", share.name)])).set(value as i64);
            }
        }
        let mut page = String::new();
        prometheus_text::encode(&mut page, &self.registry).expect("a string takes any text");
        page
    }
}

impl TierMetrics {
    fn register<const N: usize>(r: &mut Registry, names: [&'static str; N]) -> [Self; N] {
        let hits: Labelled<_> = add(r, "cache_hits", "Requests that a tier answered");
        let errors: Labelled<_> = add(r, "cache_errors", "Failed calls and damaged entries");
        let skipped: Labelled<_> = add(r, "cache_skipped", "Calls not made to a slow tier");
        let bytes: Labelled<_> = add(r, "cache_bytes", "What a tier holds, where that is known");
        let up: Labelled<_> = add(
            r,
            "cache_up",
            "Whether a tier is in use and answers in time",
        );
        names.map(|name| {
            let label = [("tier", name)];
            Self {
                name,
                hits: hits.get_or_create_owned(&label),
                errors: errors.get_or_create_owned(&label),
                skipped: skipped.get_or_create_owned(&label),
                bytes: bytes.get_or_create_owned(&label),
                up: up.get_or_create_owned(&label),
            }
        })
    }
}

impl Stages {
    fn register(registry: &mut Registry) -> Self {
        // The buckets go from 10 microseconds to 48 seconds.
        let histogram = || Histogram::new(exponential_buckets(1e-5, 3.0, 15));
        let family = Labelled::new_with_constructor(histogram);
        registry.register("stage_seconds", "Time taken, by stage", family.clone());
        let stage = |name| Stage(family.get_or_create_owned(&[("stage", name)]));
        Self {
            request: stage("request"),
            check: stage("check"),
            disk: stage("disk"),
            shared: stage("shared"),
            queue: stage("queue"),
            front_end: stage("front_end"),
            emit: stage("emit"),
            optimize: stage("optimize"),
            validate: stage("validate"),
        }
    }
}

impl Stage {
    pub(crate) fn ran_since(&self, start: Instant) {
        self.took(start.elapsed());
    }

    pub(crate) fn took(&self, time: Duration) {
        self.0.observe(time.as_secs_f64());
    }
}

impl CounterByCause {
    pub(crate) fn count(&self, cause: &'static str) {
        self.by_cause.get_or_create(&[("cause", cause)]).inc();
        self.total.inc();
    }

    pub(crate) fn of(&self, cause: &'static str) -> u64 {
        (self.by_cause.get(&[("cause", cause)])).map_or(0, |counter| counter.get())
    }

    pub(crate) fn total(&self) -> u64 {
        self.total.get()
    }

    /// Makes a cause show as 0 before it first happens, so that an alert sees the rise.
    pub(crate) fn expect(&self, cause: &'static str) {
        self.by_cause.get_or_create_owned(&[("cause", cause)]);
    }

    fn register(registry: &mut Registry, name: &str, help: &str) -> Self {
        Self {
            by_cause: add(registry, name, help),
            total: Counter::default(),
        }
    }
}

/// Adds one to a gauge until it is dropped.
pub(crate) struct GaugeGuard(Gauge);

impl GaugeGuard {
    pub(crate) fn new(gauge: &Gauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for GaugeGuard {
    fn drop(&mut self) {
        self.0.dec();
    }
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}
