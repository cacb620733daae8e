//! The real `spvc-client` and `spvc-server`, and stock tools, used as their users use them.

mod access;
mod build;
mod compile;
mod daemon;
mod deploy;
mod examples;
mod failover;
mod loads;
mod opencl;
mod operate;
mod pods;
mod samples;
mod stock_clients;
mod web;
