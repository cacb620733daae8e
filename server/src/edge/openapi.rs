//! `/openapi.json`. Routes are added together with their descriptions, so that neither can be
//! without the other. Schemas and their comments come from the .proto files.

pub(super) mod operations;
mod schemas;

use std::sync::{Arc, LazyLock};

use axum::{
    Router,
    handler::Handler,
    http::{Method, header::CONTENT_TYPE},
    routing::{MethodFilter, get, on},
};
use bytes::Bytes;
use serde_json::{Value, json};

use self::{operations::Operation, schemas::Protos};
use super::{State, access::scope_for_route};
use crate::failure::Kind;

pub(super) const PATH: &str = "/openapi.json";

/// A router that knows what its routes take and give.
#[derive(Default)]
pub(super) struct DescribedRouter {
    router: Router<Arc<State>>,
    routes: Vec<(Method, &'static str, Describe)>,
}

type Describe = fn(&Protos) -> Operation;

impl DescribedRouter {
    pub(super) fn route<T: 'static>(
        mut self,
        method: Method,
        path: &'static str,
        describe: Describe,
        handler: impl Handler<T, Arc<State>>,
    ) -> Self {
        let filter = MethodFilter::try_from(method.clone()).expect("a standard method");
        self.router = self.router.route(path, on(filter, handler));
        self.routes.push((method, path, describe));
        self
    }

    /// The routes, and one more that describes them.
    pub(super) fn finish(self, needs_token: bool) -> Router<Arc<State>> {
        let Self { router, routes } = self;
        // The text is made on first use, since most servers are never asked for it and should start fast.
        let text = Arc::new(LazyLock::new(move || {
            Bytes::from(format!("{:#}\n", document(&routes, needs_token)))
        }));
        let serve = async move || ([(CONTENT_TYPE, "application/json")], Bytes::clone(&text));
        router.route(PATH, get(serve))
    }
}

fn document(routes: &[(Method, &str, Describe)], needs_token: bool) -> Value {
    let protos = Protos::load();
    let mut paths = json!({});
    for (method, path, describe) in routes {
        let mut operation = describe(&protos).fails(&[Kind::Forbidden]);
        if let Some(scope) = scope_for_route(method, path) {
            operation = operation
                .fails(&[Kind::Unauthenticated])
                .needs(&scope.to_string(), needs_token);
        }
        paths[path][method.as_str().to_lowercase()] = operation.into();
    }
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "spvc",
            "summary": env!("CARGO_PKG_DESCRIPTION"),
            "version": env!("CARGO_PKG_VERSION"),
            "license": {"name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE")},
        },
        "components": {
            "schemas": protos.schemas_for(&paths),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "paths": paths,
    })
}
