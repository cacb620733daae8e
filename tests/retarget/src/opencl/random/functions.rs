//! Writes helper functions and calls to them. A helper calls only earlier ones.

use std::mem;

use super::{
    Generator,
    places::Place,
    statements::is_assignable,
    types::{Space, Type, UINT},
};

#[derive(Clone)]
pub(super) struct Helper {
    name: String,
    parameters: Vec<Type>,
    result: Type,
}

impl Generator {
    /// Takes the parameters' types from the kernel's scope, so that the kernel can make the calls.
    pub(super) fn helpers(&mut self, tables: &[Place]) {
        if !self.features.helpers {
            return;
        }
        for _ in 0..self.rng.usize(1..=self.features.size.min(3)) {
            let mut parameters = vec![UINT];
            for _ in 0..self.rng.u32(1..=3) {
                parameters.extend(match self.rng.u32(..10) {
                    0..2 => parameters.last().cloned(),
                    2..5 => (self.find(|it| matches!(it.ty, Type::Record(_) | Type::Pointer(_))))
                        .map(|it| it.ty),
                    _ => self.pointer_type(),
                });
            }
            let kernel_scope = mem::replace(&mut self.scope, tables.to_vec());
            self.helper(parameters);
            self.scope = kernel_scope;
        }
    }

    fn helper(&mut self, parameters: Vec<Type>) {
        let name = self.name("f");
        let first_own = self.scope.len();
        let mut declarations = Vec::new();
        for ty in &parameters {
            let name = self.name("x");
            declarations.push(ty.declare("", &name));
            let mut place = Place::variable(&name, ty.clone(), Space::Private);
            place.addressable = false;
            self.scope.push(place);
        }
        let result = match self.rng.u32(..10) {
            0..4 => self.pointer_type(),
            4..7 => self.find(|it| is_assignable(&it.ty)).map(|it| it.ty),
            _ => None,
        };
        let result = result.unwrap_or(UINT);
        // A helper points to its own variables only if no pointer can leave it.
        let addressable = !result.holds_pointer() && !parameters.iter().any(Type::leads_to_pointer);
        for place in &mut self.scope[first_own..] {
            place.addressable = addressable;
        }
        let signature = result.declare("", &format!("{name}({})", declarations.join(", ")));
        let attribute = if self.chance(50) {
            "__attribute__((noinline)) "
        } else {
            ""
        };
        self.line(format!("{attribute}{signature} {{"));
        self.line(format!("uint h = {};", self.scope[first_own].text));
        self.scope.insert(first_own, Place::read_only("h", UINT));
        if self.chance(60) {
            self.declare_several(1, Space::Private, addressable);
        }
        self.exits.result = Some(result.clone());
        let budget = self.rng.usize(1..=2 + self.features.size);
        self.statements(budget);
        let last = std::iter::repeat_with(|| self.return_statement())
            .flatten()
            .next();
        self.lines.extend(last);
        self.line("}");
        self.exits.result = None;
        self.helpers.push(Helper {
            name,
            parameters,
            result,
        });
    }

    pub(super) fn return_statement(&mut self) -> Option<String> {
        let result = self.exits.result.clone()?;
        let value = self.value(&result, 2)?;
        Some(format!(
            "return {}{value};",
            if result == UINT { "h + " } else { "" }
        ))
    }

    pub(super) fn call(&mut self) -> Option<()> {
        // Calls in a helper's loops would multiply the running time.
        if self.exits.result.is_some() && self.exits.loops > 0 {
            return None;
        }
        let helper = self.rng.choice(&self.helpers)?.clone();
        self.call_to(&helper)
    }

    pub(super) fn call_to(&mut self, helper: &Helper) -> Option<()> {
        let arguments: Option<Vec<_>> = helper
            .parameters
            .iter()
            .map(|it| self.value(it, 1))
            .collect();
        let call = format!("{}({})", helper.name, arguments?.join(", "));
        // The result waits in a variable, since the call may change what its destination depends on.
        let name = self.name("r");
        self.line(format!("{{ {} = {call};", helper.result.declare("", &name)));
        let mut rest = self.folding(&helper.result, &name, true);
        if let Some(place) = self.find(|it| it.writable && it.ty == helper.result) {
            rest += &format!(" {} = {name};", self.render(&place.text, 1));
        }
        self.line(format!("  {rest} }}"));
        Some(())
    }
}
