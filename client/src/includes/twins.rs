//! Tells the server which names are those of one file, for `#pragma once`.
//!
//! Equal content is not enough: two copies of a header can each include their own neighbours.

use std::collections::HashMap;

use crate::{file_id::FileId, name_to_path, proto::CompileRequest};

/// Fills in `same_as`. Only files that have equal content are looked at again.
pub(super) fn mark(request: &mut CompileRequest) {
    let file_of = |name: &str| FileId::at(&name_to_path(name));
    let mut copies = HashMap::<String, usize>::new();
    for include in &request.includes {
        *copies.entry(include.blake3.clone()).or_default() += 1;
    }
    let mut first_names = HashMap::new();
    // One without directives is the caller's own, and its name need not be a path.
    for include in (request.includes.iter_mut()).filter(|it| !it.directives.is_empty()) {
        let copies_source = include.content == request.source;
        let may_be_twin = copies_source || copies[&include.blake3] > 1;
        let Some(file) = may_be_twin.then(|| file_of(&include.name)).flatten() else {
            continue;
        };
        let first = first_names.entry(file).or_insert_with(|| {
            match copies_source && file_of(&request.file_name) == Some(file) {
                true => request.file_name.clone(),
                false => include.name.clone(),
            }
        });
        if *first != include.name {
            include.same_as.clone_from(first);
        }
    }
}
