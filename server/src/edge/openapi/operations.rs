//! What each REST route takes and gives.

use serde_json::{Value, json};
use spvc_proto::v1::{CompileRequest, Problem};

use super::schemas::{Protos, reference};
use crate::{
    edge::{
        query::PARAMETERS,
        rest::{JSON, PROBLEM, SAMPLE_KERNEL, SPIRV},
    },
    failure::Kind,
};

/// An OpenAPI operation object.
pub(in crate::edge) struct Operation(Value);

pub(in crate::edge) fn compile(protos: &Protos) -> Operation {
    let sample = json!(CompileRequest {
        source: SAMPLE_KERNEL.into(),
        ..CompileRequest::default()
    });
    let mut operation = Operation::of_call(protos, "Compile");
    operation.0["description"] = "With any content type but JSON, the body is the source and the \
        reply is the module. The parameters add to a JSON request, and must not contradict it."
        .into();
    operation.0["requestBody"] = json!({"required": true, "content": {
        "text/plain": {"schema": {"type": "string"}, "example": SAMPLE_KERNEL},
        "application/octet-stream": {"schema": binary()},
        JSON: {
            "schema": reference("CompileRequest"),
            "example": {"source": sample["source"], "disassemble": true},
        },
    }});
    operation.0["parameters"] = compile_parameters(protos);
    operation.0["responses"]["200"] = json!({
        "description": protos.comment("CompileResponse"),
        "headers": module_headers(protos),
        "content": {SPIRV: {"schema": binary()}, JSON: {"schema": reference("CompileResponse")}},
        "links": {"module": {
            "operationId": "GetModule",
            "parameters": {"key": "$response.header.spvc-key"},
        }},
    });
    fails_as_compile(operation)
}

pub(in crate::edge) fn pipeline(protos: &Protos) -> Operation {
    let sample = json!(CompileRequest {
        source: SAMPLE_KERNEL.into(),
        ..CompileRequest::default()
    });
    let mut operation = Operation::of_call(protos, "CompilePipeline");
    operation.0["description"] = "The parameters add to every stage.".into();
    operation.0["requestBody"] = json!({"required": true, "content": {JSON: {
        "schema": reference("CompilePipelineRequest"),
        "example": {"stages": [{"source": sample["source"]}]},
    }}});
    operation.0["parameters"] = compile_parameters(protos);
    fails_as_compile(operation.gives_message(protos, "CompilePipelineResponse"))
}

fn compile_parameters(protos: &Protos) -> Value {
    let parameter = |&(name, field): &(&str, &str)| {
        let mut schema = protos.field("CompileRequest", field);
        if name == "device" {
            schema["items"] = json!({"type": "string", "description": "A built-in device's name."});
        }
        let mut parameter = parameter("query", name, schema);
        if name == "workgroup_size" {
            parameter["explode"] = false.into();
        }
        parameter
    };
    PARAMETERS.iter().map(parameter).collect()
}

fn fails_as_compile(operation: Operation) -> Operation {
    operation.fails(&[
        Kind::Malformed,
        Kind::UnknownTarget,
        Kind::UnknownLanguage,
        Kind::MissingIncludes,
        Kind::OtherCompiler,
        Kind::OverLimit,
        Kind::UnknownEncoding,
        Kind::InvalidSource,
        Kind::UnknownStage,
        Kind::Unsupported,
        Kind::WorkerCrash,
        Kind::WorkerDeadline,
        Kind::WorkerMemory,
        Kind::Internal,
        Kind::Overloaded,
        Kind::Unavailable,
    ])
}

pub(in crate::edge) fn module(protos: &Protos) -> Operation {
    let mut operation = Operation::of_call(protos, "GetModule");
    let tags = json!({"type": "string", "description": "The `ETag`s that the caller has."});
    operation.0["parameters"] = json!([key(protos), parameter("header", "If-None-Match", tags)]);
    operation.0["responses"] = json!({
        "200": {
            "description": protos.comment("GetModuleResponse"),
            "headers": module_headers(protos),
            "content": {SPIRV: {"schema": binary()}},
        },
        "304": {"description": "The caller has the module."},
    });
    operation.fails(&[Kind::Malformed, Kind::NotFound, Kind::Overloaded])
}

pub(in crate::edge) fn purge(protos: &Protos) -> Operation {
    let mut operation = Operation::of_call(protos, "DeleteModule");
    operation.0["parameters"] = json!([key(protos)]);
    operation.0["responses"]["204"] = json!({"description": "It is gone, or was never there."});
    operation.fails(&[Kind::Malformed, Kind::NotFound, Kind::Unavailable])
}

pub(in crate::edge) fn targets(protos: &Protos) -> Operation {
    Operation::of_call(protos, "ListTargets").gives_message(protos, "ListTargetsResponse")
}

pub(in crate::edge) fn stats(protos: &Protos) -> Operation {
    Operation::of_call(protos, "GetStats").gives_message(protos, "GetStatsResponse")
}

pub(in crate::edge) fn health(_: &Protos) -> Operation {
    Operation::new("GetHealth", "Says that the server runs.").gives_text("`ok`.")
}

pub(in crate::edge) fn readiness(_: &Protos) -> Operation {
    Operation::new("GetReadiness", "Says that the server is not shutting down.")
        .gives_text("`ok`.")
        .fails(&[Kind::Unavailable])
}

pub(in crate::edge) fn metrics(_: &Protos) -> Operation {
    Operation::new("GetMetrics", "Reads this replica's metrics.").gives_text("Prometheus text.")
}

impl Operation {
    /// Lists these problems among the replies, each under its status.
    pub(super) fn fails(mut self, kinds: &[Kind]) -> Self {
        for kind in kinds {
            let problem = Problem::from(kind.because(""));
            let reply = &mut self.0["responses"][problem.status.to_string()];
            let others = reply["description"].as_str().unwrap_or_default();
            let kinds = format!("{others}- `{}`: {}.\n", problem.r#type, problem.title);
            reply["description"] = kinds.into();
            reply["content"] = json!({PROBLEM: {"schema": reference("Problem")}});
            if problem.retry_after_seconds.is_some() {
                let seconds = json!({"type": "integer", "description": "Seconds to wait."});
                reply["headers"] = json!({"Retry-After": header(seconds)});
            }
        }
        self
    }

    /// States the scope that the route needs. A server without tokens states an empty requirement.
    pub(super) fn needs(mut self, scope: &str, needs_token: bool) -> Self {
        self.0["security"] = match needs_token {
            true => json!([{"token": [scope]}]),
            false => json!([{}, {"token": [scope]}]),
        };
        self
    }

    fn new(name: &str, summary: &str) -> Self {
        Self(json!({"operationId": name, "summary": summary}))
    }

    fn of_call(protos: &Protos, call: &str) -> Self {
        let comment = protos.comment(&format!("Compiler.{call}"));
        Self::new(call, comment.split(" REST:").next().unwrap_or_default())
    }

    fn gives_message(self, protos: &Protos, message: &str) -> Self {
        self.gives(protos.comment(message), JSON, reference(message))
    }

    fn gives_text(self, description: &str) -> Self {
        self.gives(description, "text/plain", json!({"type": "string"}))
    }

    fn gives(mut self, description: &str, media: &str, schema: Value) -> Self {
        self.0["responses"]["200"] =
            json!({"description": description, "content": {media: {"schema": schema}}});
        self
    }
}

impl From<Operation> for Value {
    fn from(operation: Operation) -> Self {
        operation.0
    }
}

fn key(protos: &Protos) -> Value {
    let mut schema = protos.field("GetModuleRequest", "key");
    schema["pattern"] = "^[0-9a-fA-F]{64}$".into();
    parameter("path", "key", schema)
}

fn module_headers(protos: &Protos) -> Value {
    let field = |name| header(protos.field("CompileResponse", name));
    json!({
        "spvc-key": field("key"),
        "spvc-cache": field("cache"),
        "spvc-compiler": field("compiler"),
        "ETag": header(json!({"type": "string", "description": "The key, in quotes."})),
    })
}

fn parameter(place: &str, name: &str, schema: Value) -> Value {
    let mut parameter = header(schema);
    parameter["in"] = place.into();
    parameter["name"] = name.into();
    parameter["required"] = (place == "path").into();
    parameter
}

fn header(mut schema: Value) -> Value {
    let description = (schema.as_object_mut()).and_then(|it| it.remove("description"));
    json!({"description": description, "required": true, "schema": schema})
}

fn binary() -> Value {
    json!({"type": "string", "format": "binary"})
}
