//! The KIR message: any bytes are refused, or compile to valid modules and print as equal text.

use fastrand::Rng;
use prost::Message;
use serde::Deserialize;
use serde_json::{Value, json};
use spvc_proto::v1::{CompileRequest, Kir};
use spvc_server::kir_message::{from_syntax, to_syntax};

use crate::{checks, seeds, words::word_like};

/// Panics on a bug. Says whether the checker accepted the message.
pub fn check(bytes: &[u8]) -> bool {
    let Ok(message) = Kir::decode(bytes) else {
        return false;
    };
    let read = to_syntax(&message).ok();
    let Some(hash) = read.and_then(|(module, _)| checks::hash_in_print_too(&module)) else {
        return false;
    };
    let kir = Some(message);
    checks::compile(
        CompileRequest {
            kir,
            ..Default::default()
        },
        hash,
    );
    true
}

/// An edit of bytes mostly breaks a length prefix, so most edits here are of the decoded tree.
pub fn mutate(bytes: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let edited = match random.u8(..64) {
        0 => {
            let text = random.choice(&*seeds::TEXTS)?;
            from_syntax(&spvc_ir::parse(text.as_bytes()).ok()?, false)
        }
        1..8 => return None,
        _ => edit(&Kir::decode(bytes).ok()?, random)?,
    };
    Some(edited.encode_to_vec())
}

fn edit(message: &Kir, random: &mut Rng) -> Option<Kir> {
    let mut tree = json!(message);
    let mut pointers = Vec::new();
    list_nodes(&tree, String::new(), &mut pointers);
    // Some grafts are of the wrong kind and do not parse.
    (0..10).find_map(|_| {
        let (pointer, donor) = (random.choice(&pointers)?, random.choice(&pointers)?);
        let donor = tree.pointer(donor)?.clone();
        let old = tree.pointer(pointer)?.clone();
        *tree.pointer_mut(pointer)? = match &old {
            Value::String(word) => word_like(word, random).map_or(donor, Value::from),
            Value::Array(items) => {
                let mut items = items.clone();
                match random.bool() {
                    true => items.insert(random.usize(..=items.len()), donor),
                    false => _ = items.remove(random.choice(0..items.len())?),
                }
                items.into()
            }
            _ if random.u8(..8) == 0 => json!({"ref": random.u8(..3)}),
            _ => donor,
        };
        let edited = Kir::deserialize(&tree).ok();
        *tree.pointer_mut(pointer)? = old;
        edited
    })
}

/// The JSON pointer of every node.
fn list_nodes(node: &Value, pointer: String, pointers: &mut Vec<String>) {
    for (name, child) in node.as_object().into_iter().flatten() {
        list_nodes(child, format!("{pointer}/{name}"), pointers);
    }
    for (index, child) in node.as_array().into_iter().flatten().enumerate() {
        list_nodes(child, format!("{pointer}/{index}"), pointers);
    }
    pointers.push(pointer);
}
