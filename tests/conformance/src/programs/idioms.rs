//! Groups of statements that are common in real kernels, but that random statements would seldom form.

use std::mem;

use spvc_interpreter::{Scalar, Type};

use super::{INVOCATIONS, Variable, Writer, shrink::KEEP};

impl Writer {
    pub(super) fn idiom(&mut self) {
        match self.random.u8(..8) {
            0 => self.search(),
            1 => self.sort(),
            2 => self.atomic(),
            _ => self.burst(),
        }
    }

    /// Several operations on the same two values and on each other's results. Every bit of each result
    /// is checked.
    fn burst(&mut self) {
        let ty = self.any_number();
        let mut operands = Vec::new();
        for _ in 0..2 {
            let value = self.leaf(&ty);
            operands.push(self.name_value(&ty, &value));
        }
        for _ in 0..self.random.usize(2..=3) {
            let outer = mem::replace(&mut self.variables, operands.clone());
            let value = self.arithmetic(&ty, 0);
            self.variables = outer;
            let result = self.name_value(&ty, &value);
            match self.find(&ty, |it| it.space == Some("global")) {
                Some(place) if self.random.bool() => {
                    self.line(format!("{place} = {}", result.text))
                }
                _ => self.observe_all(&result.text, &ty),
            }
            operands.push(result);
        }
    }

    /// A loop whose condition is at its end. Invocations leave it in different iterations, with the
    /// value that they last read.
    fn search(&mut self) {
        let (found, counter) = (self.name("v"), self.name("n"));
        self.line(format!("var {found}: u32"));
        self.line(format!("var {counter} = and(i, 3)"));
        self.line("loop {");
        self.line(format!("  {found} = add(mul({found}, 3), states[i].m6)"));
        self.line(format!("  states[i].m6 = add({found}, 1)"));
        self.line(format!(
            "  {counter} = add({counter}, 1) if ge({counter}, 4) {{ break }} {KEEP}"
        ));
        self.line("}");
        self.line(format!("states[i].m6 = xor(states[i].m6, shl({found}, 7))"));
    }

    /// An insertion sort: a local array, indexed by loops whose ends depend on what it holds.
    fn sort(&mut self) {
        let (element, length) = (Type::Scalar(self.any_integer(1)), self.random.usize(3..=5));
        let ty = Type::array(length, element);
        let [list, outer, at, more, held] = ["v", "n", "n", "v", "v"].map(|it| self.name(it));
        let first = self.make(&ty, 1);
        let (this, before) = (format!("{list}[{at}]"), format!("{list}[sub({at}, 1)]"));
        for line in [
            format!("var {list}: {ty} = {first}"),
            format!("var {outer}: u32"),
            format!(
                "loop {{ {outer} = add({outer}, 1) if ge({outer}, {length}) {{ break }} {KEEP}"
            ),
            format!("  var {at} = {outer}"),
            "  loop {".to_owned(),
            format!("    var {more} = false"),
            format!("    if gt({at}, 0) {{ {more} = gt({before}, {this}) }} {KEEP}"),
            format!("    if not({more}) {{ break }} {KEEP}"),
            format!("    let {held} = {this}"),
            format!("    {this} = {before}"),
            format!("    {before} = {held}"),
            format!("    {at} = sub({at}, 1) {KEEP}"),
            "  }".to_owned(),
            "}".to_owned(),
        ] {
            self.line(line);
        }
        self.observe_all(&list, &ty);
        self.declare(list, ty, Some("local"));
    }

    /// An atomic operation on the invocation's own word, so that the old value is deterministic.
    fn atomic(&mut self) {
        let names = ["add", "sub", "min", "max", "or", "xor", "exchange"];
        let name = names[self.random.usize(..names.len())];
        let word = Type::Scalar(Scalar::U32);
        let operand = self.expression(&word, 1);
        self.name_value(&word, &format!("atomic_{name}(&states[i].m6, {operand})"));
    }

    /// Reads what another invocation wrote to shared memory. The whole workgroup must reach these
    /// statements.
    pub(super) fn exchange(&mut self, ty: &Type) {
        let (name, size) = (self.name("v"), INVOCATIONS / 2);
        let other = format!("rem(add(own, {}), {size})", self.random.usize(1..size));
        self.line("block {");
        self.line(format!(
            "  barrier() let {name} = scratch[{other}] barrier() {KEEP}"
        ));
        self.depth += 1;
        self.observe_part(name, ty.clone());
        self.depth -= 1;
        self.line("}");
    }

    pub(super) fn name_value(&mut self, ty: &Type, value: &str) -> Variable {
        let name = self.name("v");
        self.line(format!("let {name}: {ty} = {value}"));
        self.declare(name, ty.clone(), None);
        self.variables[self.variables.len() - 1].clone()
    }
}
