//! Prints types. Each struct gets an alias, so that the text grows linearly.

use super::Printer;
use super::names::Namespace;
use crate::types::{unusual_offsets, write_shape};
use crate::{Spelling, StructId, Type, TypeId};

pub(super) struct StructAlias {
    name: String,
    fields: Vec<(String, Spelling)>,
}

impl Printer<'_> {
    pub(super) fn ty(&mut self, ty: TypeId, spelling: Spelling) -> String {
        let types = self.code.types;
        let sizes_from = match types[ty] {
            Type::Struct(id) => return self.alias(ty, id, spelling).name.clone(),
            Type::Array { length_from, .. } => [length_from, None],
            Type::CoopMatrix(matrix) => matrix.size_from,
            _ => [None; 2],
        };
        let sizes = sizes_from.map(|it| Some(self.specialization(it? as usize)));
        let mut text = String::new();
        write_shape(&mut text, types, ty, sizes, |it| self.ty(it, spelling))
            .expect("a string takes any text");
        text
    }

    /// The name and spelling of a field; `None` if the type has no such field.
    pub(super) fn field(
        &mut self,
        ty: TypeId,
        spelling: Spelling,
        index: u32,
    ) -> Option<(String, Spelling)> {
        let Type::Struct(id) = self.code.types[ty] else {
            return None;
        };
        let fields = &self.alias(ty, id, spelling).fields;
        fields.get(index as usize).cloned()
    }

    fn alias(&mut self, ty: TypeId, id: StructId, spelling: Spelling) -> &StructAlias {
        if !self.structs.contains_key(&(ty, spelling)) {
            let alias = self.declare_alias(id, spelling);
            self.structs.insert((ty, spelling), alias);
        }
        &self.structs[&(ty, spelling)]
    }

    fn declare_alias(&mut self, id: StructId, spelling: Spelling) -> StructAlias {
        let (types, spellings) = (self.code.types, self.code.source_map.spellings());
        let (mut names, mut fields, mut members) = (Namespace::default(), Vec::new(), Vec::new());
        for (index, (field, offset)) in unusual_offsets(types, types.fields(id)).enumerate() {
            let (wanted, inner) = spellings.field(spelling, index).unwrap_or_default();
            let name = names.global(wanted, "f");
            let offset = offset.map_or(String::new(), |it| format!("@offset({it}) "));
            members.push(format!("{offset}{name}: {}", self.ty(field, inner)));
            fields.push((name, inner));
        }
        let wanted = spellings.struct_name(spelling).unwrap_or_default();
        let members = super::enclosed("{ ", &members, " }");
        let name = self.type_names.callable(wanted, "S");
        self.type_lines += &format!("type {name} = struct {members}\n");
        StructAlias { name, fields }
    }
}
