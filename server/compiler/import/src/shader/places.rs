//! A typed pointer is a KIR place, and an access chain makes that place longer.

use super::marks::ANY_HANDLE;
use super::stored::{Shape, Stored};
use crate::importer::{Expression, Importer};
use crate::instruction::{Id, Instruction};
use crate::refusal::{Refusal, Result};
use rspirv::spirv::{Decoration, Op, StorageClass};
use spvc_ir::{Type, TypeId};
use std::rc::Rc;

#[derive(Clone)]
pub(crate) struct Place {
    pub(super) text: String,
    pub(super) stored: Rc<Stored>,
    /// The index of a column of `Rows` or a lane of `Words`, which has no place of its own.
    pub(super) within: Option<String>,
    pub(super) root: Root,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Root {
    Plain,
    Resource(Id),
    /// A whole decorated struct of a stage's inputs or outputs, which is accessed member by member.
    Interface,
    Physical,
}

impl Place {
    /// A variable, or a built-in that is only read.
    pub(crate) fn plain(text: String, ty: TypeId) -> Self {
        Self::new(text, Stored::same(ty), Root::Plain)
    }

    pub(super) fn new(text: String, stored: Rc<Stored>, root: Root) -> Self {
        Self {
            text,
            stored,
            within: None,
            root,
        }
    }
}

impl<'a> Importer<'_, 'a> {
    /// Writes the instruction if it is one that makes or follows a pointer.
    pub(crate) fn shader_memory(&mut self, it: &Instruction<'a>) -> Result<bool> {
        match it.op {
            Op::Variable => self.local_variable(it)?,
            Op::AccessChain | Op::InBoundsAccessChain => {
                let place = self.place(it.word(0)?)?;
                self.chain(it, place, it.from(1))?;
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let place = self.neighbour(it.word(0)?, it.word(1)?)?;
                self.chain(it, place, it.from(2))?;
            }
            Op::CopyObject if self.source.is_pointer(it.id) => {
                let place = self.place(it.word(0)?)?;
                self.chain(it, place, &[])?;
            }
            Op::Load => {
                let place = self.accessed(it.word(0)?, it.from(1))?;
                self.note_uniformity(it, &place);
                let value = self.load(&place)?;
                if let (Some(resource), true) =
                    (self.resource_of(&place), self.types.is_reference(value.ty))
                {
                    self.body.handle_resources.insert(it.id, vec![resource]);
                }
                self.define_loaded(it, value)?;
            }
            Op::Store => {
                let (place, value) = (
                    self.accessed(it.word(0)?, it.from(2))?,
                    self.value(it.word(1)?)?,
                );
                self.store(&place, &value)?;
            }
            Op::CopyMemory => {
                let (to, from) = (
                    self.accessed(it.word(0)?, it.from(2))?,
                    self.accessed(it.word(1)?, it.from(2))?,
                );
                let mut value = self.load(&from)?;
                value.text = self.bind(&value.text);
                self.store(&to, &value)?;
            }
            Op::ImageTexelPointer if self.is_same_family => {
                let (image, ty) = (
                    self.place(it.word(0)?)?.text,
                    self.value_type(self.source.pointee(it.id)?)?,
                );
                let (coordinate, sample) =
                    (self.value(it.word(1)?)?.text, self.value(it.word(2)?)?.text);
                let text = format!(
                    "spirv<{}>(\"OpImageTexelPointer\", {image}, {coordinate}, {sample})",
                    self.spell(ty)
                );
                self.body.handles.insert(it.id, Expression { text, ty });
            }
            Op::ArrayLength => {
                let block = self.place(it.word(0)?)?;
                let array = self.member(&block, it.word(1)?)?;
                let ty = self.value_type(it.ty)?;
                let length = self.cast(
                    &Expression {
                        text: format!("len({})", array.text),
                        ty: TypeId::U32,
                    },
                    ty,
                );
                self.define(it, length.text)?;
            }
            Op::ConvertUToPtr | Op::ConvertPtrToU => {
                let (address, ty) = (self.value(it.word(0)?)?, self.value_type(it.ty)?);
                let address = self.with_sign(&address, false);
                let converted = self.cast(&address, ty);
                self.define(it, converted.text)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(crate) fn local_variable(&mut self, it: &Instruction) -> Result<()> {
        let ty = self.value_type(self.source.pointee(it.id)?)?;
        let place = Place::plain(format!("_{}", it.id), ty);
        if self.types.is_reference(ty) {
            refuse!("an image or a sampler is kept in a variable");
        }
        self.variable(&place.text, ty);
        if let Some(initial) = it.operands.get(1) {
            let initial = self.value(*initial)?;
            self.store(&place, &initial)?;
        }
        self.body.places.insert(it.id, place);
        Ok(())
    }

    /// The KIR type of a function's parameter.
    pub(crate) fn shader_parameter(&mut self, it: &Instruction) -> Result<String> {
        let declared = self.source.definition(it.ty)?;
        let class =
            (declared.op == Op::TypePointer).then(|| declared.known(0, StorageClass::from_u32));
        let space = match class.transpose()? {
            None | Some(StorageClass::PhysicalStorageBuffer) => {
                let ty = self.value_type(it.ty)?;
                if self.types.is_reference(ty) {
                    self.body.handle_resources.insert(it.id, vec![ANY_HANDLE]);
                    self.define(it, format!("_{}", it.id))?;
                }
                return Ok(self.spell(ty).to_string());
            }
            Some(StorageClass::UniformConstant) => None,
            Some(StorageClass::Function | StorageClass::Private | StorageClass::Output) => {
                Some("local")
            }
            Some(StorageClass::Workgroup) => Some("shared"),
            Some(other) => refuse!("a pointer into {other:?} memory is passed to a function"),
        };
        let ty = self.value_type(declared.word(1)?)?;
        let (text, spelled) = match space {
            Some(space) => (
                format!("_{}.*", it.id),
                format!("ptr<{space}, {}>", self.spell(ty)),
            ),
            None => (format!("_{}", it.id), self.spell(ty).to_string()),
        };
        self.body.places.insert(it.id, Place::plain(text, ty));
        Ok(spelled)
    }

    pub(crate) fn argument(&mut self, id: Id) -> Result<String> {
        let is_typed_pointer =
            self.source.is_pointer(id) && self.value_type(self.source.definition(id)?.ty).is_err();
        if !is_typed_pointer {
            return Ok(self.value(id)?.text);
        }
        let place = self.place(id)?;
        match self.source.type_of(id)?.known(0, StorageClass::from_u32)? {
            StorageClass::UniformConstant => Ok(place.text),
            _ => self.pointer(id),
        }
    }

    /// `&place`, or what stands for a pointer to a texel.
    pub(crate) fn pointer(&mut self, id: Id) -> Result<String> {
        if let Some(texel) = self.body.handles.get(&id) {
            return Ok(texel.text.clone());
        }
        match self.place(id)? {
            Place {
                within: Some(_), ..
            } => {
                refuse!("a pointer is taken to part of a row-major matrix or of an emulated vector")
            }
            place => Ok(format!("&{}", place.text)),
        }
    }

    /// The type of the memory that a pointer points to.
    pub(crate) fn type_in_memory(&mut self, pointer: Id) -> Result<TypeId> {
        Ok(self.place(pointer)?.stored.ty)
    }

    pub(crate) fn store_through(&mut self, pointer: Id, value: &Expression) -> Result<()> {
        if self.source.is_kernel && !self.body.places.contains_key(&pointer) {
            return self.store_at(pointer, value, None);
        }
        let place = self.place(pointer)?;
        self.store(&place, value)
    }

    pub(crate) fn load(&mut self, place: &Place) -> Result<Expression> {
        let Place { text, stored, .. } = place;
        let whole = Expression {
            text: text.clone(),
            ty: stored.ty,
        };
        match (&place.within, &stored.shape) {
            (Some(column), Shape::Rows) => {
                let (ty, rows) = (
                    self.types.part(stored.value, 0).ty,
                    self.types.part_count(stored.ty).unwrap_or(0),
                );
                let lane = |row| Expression {
                    text: format!("{text}[{row}][{column}]"),
                    ty: self.types.scalar(ty),
                };
                Ok(self.make(ty, &(0..rows).map(lane).collect::<Vec<_>>()))
            }
            (Some(lane), _) => {
                let vector = self.reshaped(text, stored, false)?;
                Ok(Expression {
                    text: format!("{}[{lane}]", vector.text),
                    ty: self.types.scalar(vector.ty),
                })
            }
            _ if place.root == Root::Interface => {
                let members = (0..self.types.part_count(stored.ty).unwrap_or(0))
                    .map(|it| self.part(&whole, it));
                let copy = self.make(stored.ty, &members.collect::<Result<Vec<_>>>()?);
                self.reshaped(&copy.text, stored, false)
            }
            _ => self.reshaped(text, stored, false),
        }
    }

    /// A handle keeps the type of its variable, which may say more than SPIR-V's does.
    fn define_loaded(&mut self, it: &Instruction, value: Expression) -> Result<()> {
        if self.types.is_reference(value.ty) {
            self.body.handles.insert(it.id, value);
            return Ok(());
        }
        self.define(it, value.text)
    }

    fn store(&mut self, place: &Place, value: &Expression) -> Result<()> {
        let Place { text, stored, .. } = place;
        match (&place.within, &stored.shape) {
            (Some(column), Shape::Rows) => {
                for (row, lane) in self.lanes(value).iter().enumerate() {
                    self.line(format_args!("{text}[{row}][{column}] = {}", lane.text));
                }
            }
            (Some(lane), _) => {
                let vector = self.reshaped(text, stored, false)?;
                let copy = self.temporary("var", &vector.text);
                self.line(format_args!("{copy}[{lane}] = {}", value.text));
                let words = self.reshaped(&copy, stored, true)?;
                self.line(format_args!("{text} = {}", words.text));
            }
            _ if place.root == Root::Interface => {
                for index in 0..self.types.part_count(stored.value).unwrap_or(0) {
                    let (member, part) = (self.member(place, index)?, self.part(value, index)?);
                    self.store(&member, &part)?;
                }
            }
            _ => {
                let memory = self.reshaped(&value.text, stored, true)?;
                self.line(format_args!("{text} = {}", memory.text));
            }
        }
        Ok(())
    }

    pub(super) fn place(&mut self, id: Id) -> Result<Place> {
        let place = match self.body.places.get(&id) {
            Some(known) => known.clone(),
            None if self.source.definition(id)?.op == Op::Variable => self.global(id)?,
            None => {
                let address = self.value(id)?;
                self.physical(id, &address.text)?
            }
        };
        if let Root::Resource(resource) = place.root {
            self.body.resources.insert(resource);
        }
        Ok(place)
    }

    /// What a pointer like this one points to at an address.
    fn physical(&mut self, pointer: Id, address: &str) -> Result<Place> {
        let pointee = self.source.pointee(pointer)?;
        if self.has_anywhere(pointee, Decoration::Coherent)
            || self.has_anywhere(pointee, Decoration::Volatile)
        {
            refuse!("a physical pointer to coherent or volatile memory cannot be retargeted");
        }
        let stored = self.laid_out(pointee)?;
        let text = format!(
            "cast<ptr<physical, {}>>({address}).*",
            self.spell(stored.ty)
        );
        Ok(Place::new(text, stored, Root::Physical))
    }

    fn neighbour(&mut self, pointer: Id, index: Id) -> Result<Place> {
        let (address, index) = (self.value(pointer)?, self.value(index)?);
        let stride = self.source.decoration(
            self.source.definition(pointer)?.ty,
            None,
            Decoration::ArrayStride,
        );
        let stride =
            stride.ok_or_else(|| Refusal::malformed("a pointer that is indexed has no stride"))?;
        let index = self.with_sign(&index, true).text;
        self.physical(
            pointer,
            &format!("add({}, mul(cast<u64>({index}), {stride}))", address.text),
        )
    }

    fn chain(&mut self, it: &Instruction, mut place: Place, indices: &[Id]) -> Result<()> {
        self.note_uniformity(it, &place);
        for &index in indices {
            place = match self.types[place.stored.value] {
                Type::Struct(_) => {
                    self.member(&place, self.source.number(index).unwrap_or(u64::MAX) as u32)?
                }
                _ => self.element(place, index)?,
            };
        }
        // Each step could otherwise repeat all the text before it.
        if place.root == Root::Physical && place.within.is_none() && place.text.len() > 1024 {
            return self.define(it, format!("cast<u64>(&{})", place.text));
        }
        self.body.places.insert(it.id, place);
        Ok(())
    }

    pub(super) fn member(&mut self, place: &Place, index: u32) -> Result<Place> {
        let whole = Expression {
            text: place.text.clone(),
            ty: place.stored.ty,
        };
        let stated = match &place.stored.shape {
            Shape::Struct(members) => members.get(index as usize).cloned(),
            _ => None,
        };
        let part = self.part(&whole, stated.as_ref().map_or(index, |it| it.0))?;
        let root = if place.root == Root::Interface {
            Root::Plain
        } else {
            place.root
        };
        Ok(Place::new(
            part.text,
            stated.map_or_else(|| Stored::same(part.ty), |it| it.1),
            root,
        ))
    }

    fn element(&mut self, place: Place, index: Id) -> Result<Place> {
        let (
            Place {
                text, stored, root, ..
            },
            value,
        ) = (&place, place.stored.value);
        let element = match self.types[value] {
            Type::Descriptors { element, .. } => element,
            _ => self.types.element(value).map_or(TypeId::VOID, |it| it.0),
        };
        let index = self.index(
            index,
            if place.within.is_some() {
                element
            } else {
                value
            },
        )?;
        let stored = match (&stored.shape, &place.within) {
            (Shape::Rows, Some(column)) => {
                let lane = Stored::same(self.types.scalar(value));
                return Ok(Place::new(
                    format!("{text}[{index}][{column}]"),
                    lane,
                    *root,
                ));
            }
            (Shape::Rows | Shape::Words, _) => {
                return Ok(Place {
                    within: Some(index),
                    ..place
                });
            }
            (Shape::Array(element), _) => element.clone(),
            (Shape::Widened, _) => self.carried(element, false)?,
            _ => Stored::same(element),
        };
        Ok(Place::new(format!("{text}[{index}]"), stored, *root))
    }
}
