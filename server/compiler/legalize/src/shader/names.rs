//! Names what the host sees: globals, and the parameters of entry points.
//!
//! These names are in the reflection and in the module, where NVIDIA's OpenGL links blocks by them.
//! Each is the module's own name if that is a KIR name and still free, and otherwise `_g` and the
//! variable's id. A struct's fields are `m0`, `m1` and so on, in order of offset.

use super::push_constants::members_as_arguments;
use foldhash::{HashMap, HashSet};
use spvc_codegen::Target;
use spvc_import::shader::{Declaration, Layouts};
use spvc_import::{ImportedModule, Result, is_usable_name};
use spvc_ir::{SourceMap, Spelling, Type, TypeId, Types};
use std::fmt::Display;

pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    let mut names = Names::new(imported);
    let shader = &imported.shader;
    let resources: Vec<_> = (shader.resources.iter())
        .map(|it| {
            names.claim(
                resource_name(&it.declaration, &shader.layouts),
                it.declaration.id,
            )
        })
        .collect();
    let mut named: Vec<_> = (shader.resources.iter().zip(&resources))
        .map(|(it, name)| (it.declaration.site, it.ty, name.clone()))
        .collect();
    for index in shader.used_variables() {
        let (it, global) = (
            &shader.variables[index].declaration,
            &imported.globals[index],
        );
        named.push((global.site, global.ty, names.claim(&it.name, it.id)));
    }
    let mut members = HashMap::default();
    for (entry, interface) in imported
        .editor
        .entry_points
        .iter()
        .zip(&shader.entry_points)
    {
        let values = members_as_arguments(imported, interface).map(|(variable, _)| {
            let it = &shader.variables[variable as usize].declaration;
            &*(members.entry(variable)).or_insert_with(|| names.members(it, &shader.layouts))
        });
        let own = interface
            .resources
            .iter()
            .map(|it| &resources[*it as usize]);
        let parameters = imported.functions[entry.function.index()].parameters();
        let parameters = parameters
            .iter()
            .zip(own.chain(values.into_iter().flatten()));
        named.extend(parameters.map(|(it, name)| (it.site, it.ty, name.clone())));
    }

    let (map, mut known) = (&mut imported.source_map, HashMap::default());
    for (site, ty, name) in named {
        let spelling = spelling(map, &imported.editor.types, ty, &mut known);
        map.declare(site, &name, spelling);
    }
    Ok(())
}

struct Names(HashSet<String>);

impl Names {
    fn new(imported: &ImportedModule) -> Self {
        let constants = 0..imported.specializations.len();
        let constants = constants.map(|it| imported.source_map.specialization_name(it));
        Self(constants.map(String::from).collect())
    }

    fn claim(&mut self, wanted: &str, id: impl Display) -> String {
        match is_usable_name(wanted) && self.0.insert(wanted.to_owned()) {
            true => wanted.to_owned(),
            false => format!("_g{id}"),
        }
    }

    fn members(&mut self, block: &Declaration, layouts: &Layouts) -> Vec<String> {
        let members = layouts.as_struct(block.layout).into_iter();
        (members.flat_map(|it| &it.members).enumerate())
            .map(|(index, it)| self.claim(&it.name, format_args!("{}_{index}", block.id)))
            .collect()
    }
}

/// A block that has no instance name goes by the name of its type.
fn resource_name<'a>(resource: &'a Declaration, layouts: &'a Layouts) -> &'a str {
    match layouts.as_struct(resource.layout) {
        Some(block) if resource.name.is_empty() => &block.name,
        _ => &resource.name,
    }
}

fn spelling(
    map: &mut SourceMap,
    types: &Types,
    ty: TypeId,
    known: &mut HashMap<TypeId, Spelling>,
) -> Spelling {
    match types[ty] {
        Type::Struct(_) if let Some(spelling) = known.get(&ty) => *spelling,
        Type::Struct(id) => {
            let fields: Vec<_> = (types.fields(id).iter().enumerate())
                .map(|(index, it)| (format!("m{index}"), spelling(map, types, it.ty, known)))
                .collect();
            let spelling = map.add_struct("", fields.iter().map(|it| (&it.0[..], it.1)));
            known.insert(ty, spelling);
            spelling
        }
        Type::Array { element: inner, .. }
        | Type::RuntimeArray { element: inner, .. }
        | Type::Descriptors { element: inner, .. }
        | Type::Resource {
            contents: inner, ..
        } => spelling(map, types, inner, known),
        _ => Spelling::NONE,
    }
}
