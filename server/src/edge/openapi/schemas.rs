//! JSON Schemas of the messages in protobuf's JSON mapping, from their descriptors.

use std::collections::HashMap;

use prost::Message;
use prost_types::{
    DescriptorProto, FieldDescriptorProto, FileDescriptorSet,
    field_descriptor_proto::{Label, Type},
};
use serde_json::{Map, Value, json};

const PACKAGE: &str = "spvc.v1";
/// KIR's messages hold each other in so many ways that tools which expand references never finish.
/// So KIR is described, but no other schema refers to it.
const KIR: &str = "Kir";
const SCHEMAS: &str = "#/components/schemas/";

// A comment's place is a path of field numbers and indices in descriptor.proto.
const FILE_MESSAGES: i32 = 4;
const FILE_SERVICES: i32 = 6;
const MESSAGE_FIELDS: i32 = 2;
const MESSAGE_NESTED: i32 = 3;
const SERVICE_METHODS: i32 = 2;

/// What the .proto files declare, by names like `Kir.Type` and `Kir.Type.name`.
#[derive(Default)]
pub(in crate::edge) struct Protos {
    messages: HashMap<String, DescriptorProto>,
    comments: HashMap<String, String>,
}

/// A schema that refers to a message's.
pub(super) fn reference(message: &str) -> Value {
    json!({"$ref": format!("{SCHEMAS}{message}")})
}

impl Protos {
    pub(super) fn load() -> Self {
        let set = FileDescriptorSet::decode(spvc_proto::FILE_DESCRIPTOR_SET);
        let mut protos = Self::default();
        for file in set.expect("the build wrote it").file {
            let mut names = HashMap::new();
            for (index, message) in (0..).zip(&file.message_type) {
                protos.add("", message, &[FILE_MESSAGES, index], &mut names);
            }
            for (at, service) in (0..).zip(&file.service) {
                for (index, method) in (0..).zip(&service.method) {
                    let name = format!("{}.{}", service.name(), method.name());
                    names.insert(vec![FILE_SERVICES, at, SERVICE_METHODS, index], name);
                }
            }
            for place in file.source_code_info.iter().flat_map(|info| &info.location) {
                if let Some(name) = names.remove(&place.path) {
                    let lines: Vec<_> = place.leading_comments().lines().map(str::trim).collect();
                    protos.comments.insert(name, lines.join(" "));
                }
            }
        }
        protos
    }

    pub(super) fn comment(&self, name: &str) -> &str {
        &self.comments[name]
    }

    /// The schema of a field, with its comment as the description.
    pub(super) fn field(&self, message: &str, name: &str) -> Value {
        let mut fields = self.messages[message].field.iter();
        let field = fields.find(|it| it.name() == name).expect("a real field");
        let nested = self.messages.get(local_name(field));
        let entry = nested.filter(|it| it.options.as_ref().is_some_and(|it| it.map_entry()));
        let mut schema = match (entry, field.label()) {
            (Some(entry), _) => {
                json!({"type": "object", "additionalProperties": element(&entry.field[1])})
            }
            (None, Label::Repeated) => json!({"type": "array", "items": element(field)}),
            (None, _) => element(field),
        };
        let mut description = self.comment(&format!("{message}.{name}")).to_owned();
        if local_name(field) == KIR {
            schema = json!({"type": "object"});
            description += &format!(" It has the schema `{KIR}`.");
        }
        schema["description"] = description.into();
        schema
    }

    /// The schemas that `user` refers to, directly or through others, and KIR's.
    pub(super) fn schemas_for(&self, user: &Value) -> Map<String, Value> {
        let (mut schemas, mut pending) = (Map::new(), vec![KIR.to_owned()]);
        find_references(user, &mut pending);
        while let Some(name) = pending.pop() {
            if !schemas.contains_key(&name) {
                let schema = self.message(&name);
                find_references(&schema, &mut pending);
                schemas.insert(name, schema);
            }
        }
        schemas
    }

    /// Further properties are left open, since later releases add fields to replies.
    fn message(&self, name: &str) -> Value {
        let message = &self.messages[name];
        let property =
            |it: &FieldDescriptorProto| (it.json_name().to_owned(), self.field(name, it.name()));
        let mut description = self.comment(name).to_owned();
        for index in (0..).take(message.oneof_decl.len()) {
            let members = (message.field.iter()).filter(|it| it.oneof_index == Some(index));
            let members: Vec<_> = members.map(|it| format!("`{}`", it.json_name())).collect();
            // An `optional` field is a `oneof` by itself.
            if members.len() > 1 {
                description += &format!(" It has one of {}.", members.join(", "));
            }
        }
        json!({
            "type": "object",
            "description": description,
            "properties": message.field.iter().map(property).collect::<Map<_, _>>(),
        })
    }

    fn add(
        &mut self,
        prefix: &str,
        message: &DescriptorProto,
        path: &[i32],
        names: &mut HashMap<Vec<i32>, String>,
    ) {
        let name = format!("{prefix}{}", message.name());
        let below = |kind, index| [path, &[kind, index]].concat();
        for (index, field) in (0..).zip(&message.field) {
            let field = format!("{name}.{}", field.name());
            names.insert(below(MESSAGE_FIELDS, index), field);
        }
        for (index, nested) in (0..).zip(&message.nested_type) {
            let prefix = format!("{name}.");
            self.add(&prefix, nested, &below(MESSAGE_NESTED, index), names);
        }
        names.insert(path.to_vec(), name.clone());
        self.messages.insert(name, message.clone());
    }
}

/// The schema of a field's value, or of one of its values.
fn element(field: &FieldDescriptorProto) -> Value {
    match field.r#type() {
        Type::Message | Type::Group => reference(local_name(field)),
        Type::Bool => json!({"type": "boolean"}),
        Type::String | Type::Enum => json!({"type": "string"}),
        Type::Bytes => json!({"type": "string", "format": "byte", "contentEncoding": "base64"}),
        Type::Float | Type::Double => json!({"type": "number"}),
        Type::Int32 | Type::Sint32 | Type::Sfixed32 => {
            json!({"type": "integer", "minimum": i32::MIN, "maximum": i32::MAX})
        }
        Type::Uint32 | Type::Fixed32 => {
            json!({"type": "integer", "minimum": 0, "maximum": u32::MAX})
        }
        // These are written as strings, since JSON's numbers lose digits. Either form is read.
        Type::Int64 | Type::Sint64 | Type::Sfixed64 => {
            json!({"type": ["string", "integer"], "format": "int64", "pattern": "^-?[0-9]+$"})
        }
        Type::Uint64 | Type::Fixed64 => {
            json!({"type": ["string", "integer"], "format": "uint64", "pattern": "^[0-9]+$"})
        }
    }
}

/// The name of a field's message type, without the package.
fn local_name(field: &FieldDescriptorProto) -> &str {
    let name = field.type_name().trim_start_matches('.');
    name.trim_start_matches(PACKAGE).trim_start_matches('.')
}

fn find_references(value: &Value, found: &mut Vec<String>) {
    match value {
        Value::String(text) => found.extend(text.strip_prefix(SCHEMAS).map(String::from)),
        Value::Array(items) => items.iter().for_each(|it| find_references(it, found)),
        Value::Object(map) => map.values().for_each(|it| find_references(it, found)),
        _ => {}
    }
}
