//! Writes statements. Each function has a `uint h`, into which they mix what they observe.

use super::{
    Generator,
    places::Place,
    types::{Pointer, Space, Type, UINT},
};

/// Where the statement being written may jump to.
#[derive(Default)]
pub(super) struct Exits {
    pub(super) loops: usize,
    pub(super) labels: Vec<String>,
    /// The type that the function returns. The kernel has none, and must reach its end.
    pub(super) result: Option<Type>,
    nesting: usize,
}

impl Generator {
    pub(super) fn statements(&mut self, budget: usize) {
        self.budget = budget;
        while self.budget > 0 {
            self.statement();
        }
    }

    pub(super) fn block(&mut self) {
        self.exits.nesting += 1;
        for _ in 0..self.rng.u32(1..=3) {
            self.statement();
        }
        self.exits.nesting -= 1;
    }

    pub(super) fn block_with(&mut self, variable: Place) {
        self.scope.push(variable);
        self.block();
        self.scope.pop();
    }

    fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let may_nest = self.budget > 0 && self.exits.nesting < 3;
        // A writer that finds nothing suitable in scope returns `None` before it writes anything.
        while self.try_statement(may_nest).is_none() {}
    }

    fn try_statement(&mut self, may_nest: bool) -> Option<()> {
        match self.rng.u32(..if may_nest { 36 } else { 22 }) {
            0..4 => self.assign(|it| matches!(it, Type::Int(_))),
            4..8 => self.assign(Type::holds_pointer),
            8..10 => self.assign(|it| matches!(it, Type::Record(_) | Type::Vector(..))),
            10..12 => self.update(),
            12 => self.swap(),
            13 => self.vector_copy(),
            14..18 => self.call(),
            18..20 => self.jump(),
            20..22 => {
                let word = self.word(2);
                self.observe(&word);
                Some(())
            }
            22..24 => self.store_and_reload(),
            24..26 => self.null_test(),
            26..28 => self.walk(),
            _ => self.control_flow(),
        }
    }

    pub(super) fn observe(&mut self, word: &str) {
        self.line(format!("h = h * 31 + {word};"));
    }

    fn assign(&mut self, wanted: fn(&Type) -> bool) -> Option<()> {
        let place = self.find(|it| it.writable && wanted(&it.ty) && is_assignable(&it.ty))?;
        let target = self.render(&place.text, 2);
        let value = self.value_other_than(&target, &place.ty, 2)?;
        self.line(format!("{target} = {value};"));
        Some(())
    }

    fn update(&mut self) -> Option<()> {
        let place =
            self.find(|it| it.writable && matches!(it.ty, Type::Int(int) if !int.signed))?;
        let target = self.render(&place.text, 2);
        let (operator, word) = (self.pick(&["+=", "-=", "^="]), self.word(1));
        self.line(format!("{target} {operator} {word};"));
        Some(())
    }

    fn swap(&mut self) -> Option<()> {
        let first = self.find(|it| it.writable && is_assignable(&it.ty))?;
        let second = self.find(|it| it.writable && it.ty == first.ty)?;
        let (left, right) = (self.render(&first.text, 1), self.render(&second.text, 1));
        if left == right {
            return None;
        }
        let old = first.ty.declare("", "old");
        self.line(format!(
            "{{ {old} = {left}; {left} = {right}; {right} = old; }}"
        ));
        Some(())
    }

    fn vector_copy(&mut self) -> Option<()> {
        let lanes = self.pick(&[2, 3, 4, 8]);
        let enabled = self.features.vectors;
        let fits = |it: &Place| enabled && it.addressable && it.row_length() >= lanes;
        let to = self.find(|it| fits(it) && it.writable && matches!(it.ty, Type::Int(_)))?;
        let from = self.find(|it| fits(it) && it.ty == to.ty)?;
        let [to, from] = [to, from].map(|place| {
            let (base, indices) = place.base();
            let slack = (indices.len() % lanes) as i32;
            let start = indices.start + self.rng.i32(0..=slack);
            let offset = self.index(0..(indices.len() / lanes) as i32, 1);
            format!("{offset}, {} + {start}", self.render(&base, 1))
        });
        self.line(format!("vstore{lanes}(vload{lanes}({from}), {to});"));
        Some(())
    }

    fn jump(&mut self) -> Option<()> {
        let jump = match self.rng.u32(..4) {
            0 if self.exits.loops > 0 => "break;".to_owned(),
            1 if self.exits.loops > 0 => "continue;".to_owned(),
            2 => format!("goto {};", self.rng.choice(&self.exits.labels)?),
            3 => self.return_statement()?,
            _ => return None,
        };
        let condition = self.condition(1);
        self.line(format!("if {condition} {jump}"));
        Some(())
    }

    /// Tempts a compiler to forward a store past one that may alias it.
    fn store_and_reload(&mut self) -> Option<()> {
        let first = self.find(|it| it.writable && matches!(it.ty, Type::Int(_)))?;
        let second = self.find(|it| {
            let related = it.space.converts_to(first.space) || first.space.converts_to(it.space);
            it.writable && it.ty == first.ty && related
        })?;
        let (target, rival) = (self.render(&first.text, 0), self.render(&second.text, 1));
        let (value, other) = (self.value(&first.ty, 1)?, self.value(&first.ty, 0)?);
        let condition = self.condition(0);
        self.line(format!("{target} = {value};"));
        self.line(format!("if {condition} {rival} = {other};"));
        if self.chance(50) {
            self.control_flow();
        }
        self.observe(&format!("(uint){target}"));
        Some(())
    }

    fn null_test(&mut self) -> Option<()> {
        let place = self.find(|it| matches!(&it.ty, Type::Pointer(pointer) if pointer.nullable))?;
        let Type::Pointer(pointer) = &place.ty else {
            return None;
        };
        let Pointer {
            space,
            target,
            reach,
            ..
        } = Pointer::clone(pointer);
        let ty = Type::pointer(space, target, reach);
        let (name, value) = (self.name("q"), self.render(&place.text, 1));
        self.line("{");
        self.line(format!("{} = {value};", ty.declare("", &name)));
        self.line(format!("if ({name}) {{"));
        self.fold(&ty, &name);
        self.block_with(Place::read_only(&name, ty));
        self.line("}");
        self.line("}");
        Some(())
    }

    /// A loop that steps a pointer through a row.
    fn walk(&mut self) -> Option<()> {
        let place = self.find(|it| it.addressable && it.row_length() > 1)?;
        let (base, indices) = place.base();
        let count = self.rng.i32(2..=indices.len().min(4) as i32);
        let base = self.render(&base, 1);
        let start = self.index(indices.start..indices.end - count + 1, 1);
        let length = self.index(1..count + 1, 1);
        let generic = self.features.generic && place.space != Space::Constant && self.chance(30);
        let ty = Type::pointer(
            if generic { Space::Generic } else { place.space },
            place.ty,
            0..1,
        );
        let [cursor, first, end] = ["q", "first", "end"].map(|it| self.name(it));
        let forward = self.chance(60);
        self.line("{");
        self.line(format!("{} = {base} + {start};", ty.declare("", &first)));
        self.line(format!("{} = {first} + {length};", ty.declare("", &end)));
        let origin = if forward { &first } else { &end };
        self.line(format!("{} = {origin};", ty.declare("", &cursor)));
        if forward {
            let operator = self.pick(&["<", "!="]);
            self.line(format!("for (; {cursor} {operator} {end}; {cursor}++) {{"));
        } else {
            self.line(format!("while ({cursor} > {first}) {{"));
            self.line(format!("--{cursor};"));
        }
        self.exits.loops += 1;
        self.fold(&ty, &cursor);
        self.block_with(Place::read_only(&cursor, ty));
        self.exits.loops -= 1;
        self.line("}");
        self.observe(&format!("(uint)({cursor} - {first})"));
        self.line("}");
        Some(())
    }

    pub(super) fn loop_body(&mut self, counter: &str) {
        self.exits.loops += 1;
        self.block_with(Place::read_only(counter, UINT));
        self.exits.loops -= 1;
    }
}

pub(super) fn is_assignable(ty: &Type) -> bool {
    !matches!(ty, Type::Array(..))
}
