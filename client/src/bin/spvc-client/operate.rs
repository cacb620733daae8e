//! `targets`, `stats` and `purge`.

use std::collections::BTreeMap;

use indicatif::{BinaryBytes, HumanDuration};
use spvc_client::{
    Client,
    proto::{GetStatsResponse, TierStats},
};

use crate::{
    exit::{Outcome, worse},
    files,
};

pub(crate) async fn targets(client: &Client, json: bool) -> Outcome {
    let targets = client.targets().await?;
    if json {
        return files::print(files::json(&targets));
    }
    let mut text = String::new();
    for environment in &targets.environments {
        let (name, default) = (&environment.name, &environment.default_spirv_version);
        let versions = environment.spirv_versions.join(" ");
        text += &format!("{name}\n");
        text += &row("SPIR-V", format!("{versions} (default {default})"));
        text += &row("bare device", environment.bare_features.join(" "));
        text += &row("features", environment.optional_features.join(" "));
    }
    text += "devices\n";
    text.extend(
        targets
            .devices
            .iter()
            .map(|it| row(&format!("{:<32}", it.name), &it.environment)),
    );
    text += "limits\n";
    text.extend(targets.limits.iter().map(|(name, limit)| row(name, limit)));
    text += "versions\n";
    text.extend(
        targets
            .versions
            .iter()
            .map(|(name, value)| row(name, value)),
    );
    text += &row("compiler", &targets.compiler);
    text += &row("languages", targets.languages.join(" "));
    files::print(text)
}

pub(crate) async fn stats(client: &Client, json: bool) -> Outcome {
    let (mut by_server, mut outcome) = (BTreeMap::new(), Ok(()));
    for reply in client.stats().await {
        match reply.result {
            Ok(stats) => _ = by_server.insert(reply.server, stats),
            Err(error) => outcome = worse(outcome, Err(error.into())),
        }
    }
    if json {
        return worse(outcome, files::print(files::json(&by_server)));
    }
    let tables = by_server.iter().map(|(server, stats)| table(server, stats));
    worse(outcome, files::print(tables.collect::<String>()))
}

/// A server that was not reached may still have the module, so it fails the command.
pub(crate) async fn purge(client: &Client, keys: &[String]) -> Outcome {
    let mut outcome = Ok(());
    for key in keys {
        for reply in client.purge(key).await {
            let printed = reply.result.map_err(Into::into).and_then(|deleted| {
                let verdict = if deleted.found {
                    "purged"
                } else {
                    "not cached"
                };
                files::print(format!("{}: {key} {verdict}\n", reply.server))
            });
            outcome = worse(outcome, printed);
        }
    }
    outcome
}

fn table(server: &str, stats: &GetStatsResponse) -> String {
    let share = 100.0 * stats.hits as f64 / (stats.hits + stats.misses).max(1) as f64;
    let (busy, queued, restarts) = (stats.busy_workers, stats.queued, stats.worker_restarts);
    let workers = format!(
        "{} ({busy} busy, {queued} queued, {restarts} restarts)",
        stats.workers
    );
    let uptime = std::time::Duration::from_secs(stats.uptime_seconds);
    let rows = [
        row("compiler", &stats.compiler),
        row("uptime", HumanDuration(uptime)),
        row("requests", stats.requests),
        row("hits", format!("{} ({share:.1}%)", stats.hits)),
        row("misses", stats.misses),
        row(
            "failures",
            format!("{} ({} shed)", stats.failures, stats.shed),
        ),
        row("compiles", stats.compiles),
        row("workers", workers),
    ];
    let rows: String = rows
        .into_iter()
        .chain(stats.tiers.iter().map(tier_row))
        .collect();
    format!("{server}\n{rows}")
}

fn tier_row(tier: &TierStats) -> String {
    let mut text = format!("{} hits, {} errors", tier.hits, tier.errors);
    text.extend(tier.entries.map(|entries| format!(", {entries} entries")));
    text.extend(
        tier.size_bytes
            .map(|size| format!(", {}", BinaryBytes(size))),
    );
    text.extend(
        tier.capacity_bytes
            .map(|bound| format!(" of {}", BinaryBytes(bound))),
    );
    row(&tier.name, text)
}

fn row(label: &str, value: impl std::fmt::Display) -> String {
    format!("  {label:<20} {value}\n")
}
