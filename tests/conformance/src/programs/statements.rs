//! Generates functions and statements. Every loop has a bounded counter, so every program ends.

use spvc_interpreter::{Scalar, Type};

use super::{Function, INVOCATIONS, Variable, Writer, arithmetic::lanes_of, shrink::KEEP};

const DEEPEST: usize = 5;

impl Writer {
    pub(super) fn module(&mut self, state: &Type, cell: &Type, given: &Type) {
        self.line(format!("type State = {state}"));
        for _ in 0..self.random.usize(1..=3) {
            self.function(state);
        }
        let (workgroup, scratch) = (INVOCATIONS / 2, self.any_type());
        self.begin_function(state, None, 4);
        self.has_barriers = self.random.bool();
        self.line(format!(
            "kernel program(states: buffer<State>, cells: buffer<{cell}>, given: {given}) workgroup({workgroup}) {{"
        ));
        self.depth += 1;
        self.line("let i = global_id(0)");
        self.line("let own = local_id(0)");
        self.declare("cells[i]".to_owned(), cell.clone(), Some("global"));
        self.declare("given".to_owned(), given.clone(), None);
        self.line(format!("shared scratch: array<{workgroup}, {scratch}>"));
        let first = self.expression(&scratch, 1);
        self.line(format!("scratch[own] = {first}"));
        self.declare("scratch[own]".to_owned(), scratch.clone(), Some("shared"));
        self.statements(5);
        if self.has_barriers {
            self.exchange(&scratch);
        }
        self.statements(5);
        // NVIDIA optimizes a kernel further, and with more faults, if it has such a division.
        if self.random.bool() {
            self.observe_part(
                "div(not(u64(1)), cast<u64>(states[i].m6))".to_owned(),
                Type::Scalar(Scalar::U32),
            );
        }
        self.observe();
        self.depth -= 1;
        self.line("}");
    }

    fn function(&mut self, state: &Type) {
        let result = (self.random.u8(..4) > 0).then(|| self.any_type());
        self.begin_function(state, result.clone(), 1);
        let mut function = Function {
            name: self.name("f_"),
            parameters: Vec::new(),
            result,
        };
        let mut signature = "states: buffer<State>, i: u32".to_owned();
        for _ in 0..self.random.usize(..=3) {
            let space = [None, None, Some("local"), Some("generic"), Some("generic")]
                [self.random.usize(..5)];
            let (name, ty) = (self.name("p"), self.any_type());
            signature += &space.map_or(format!(", {name}: {ty}"), |space| {
                format!(", {name}: ptr<{space}, {ty}>")
            });
            self.declare(
                if space.is_some() { name + ".*" } else { name },
                ty.clone(),
                space,
            );
            function.parameters.push((ty, space));
        }
        let arrow = function
            .result
            .as_ref()
            .map(|ty| format!(" -> {ty}"))
            .unwrap_or_default();
        self.line(format!("fn {}({signature}){arrow} {{", function.name));
        self.depth += 1;
        self.statements(4);
        self.observe();
        self.leave_function();
        self.depth -= 1;
        self.line("}");
        self.functions.push(function);
    }

    fn begin_function(&mut self, state: &Type, result: Option<Type>, calls: usize) {
        (self.result, self.calls_left) = (result, calls);
        self.variables.clear();
        self.declare("states[i]".to_owned(), state.clone(), Some("global"));
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            match self.random.u8(..if self.depth < DEEPEST { 15 } else { 10 }) {
                0 => {
                    let ty = self.any_type();
                    let value = self.expression(&ty, 2);
                    self.name_value(&ty, &value);
                }
                1 | 2 => self.variable(None),
                3..=5 => {
                    let Variable { text, ty, .. } =
                        self.any_part(|variable| variable.space.is_some());
                    let value = self.expression(&ty, 2);
                    self.line(format!("{text} = {value}"));
                }
                6 => self.call_statement(),
                7 if self.random.bool() => self.call_statement(),
                7 => self.observe(),
                8 => self.idiom(),
                9 if self.depth > 1 => {
                    let condition = self.condition();
                    self.line(format!("if {condition} {{"));
                    self.nested(0, true);
                    self.line("}");
                }
                9..=11 => self.branch(),
                12 | 13 => self.labelled(),
                _ => self.switch(),
            }
        }
    }

    /// Statements in a scope of their own.
    fn nested(&mut self, most: usize, must_leave: bool) {
        let (outer, count) = (self.variables.len(), self.random.usize(..=most));
        self.depth += 1;
        self.statements(if self.depth > DEEPEST { 0 } else { count });
        self.observe();
        if must_leave || self.random.u8(..5) == 0 {
            self.leave();
        }
        self.depth -= 1;
        self.variables.truncate(outer);
    }

    fn branch(&mut self) {
        let condition = self.condition();
        self.line(format!("if {condition} {{"));
        self.nested(3, false);
        if self.random.u8(..4) == 0 {
            let condition = self.condition();
            self.line(format!("}} else if {condition} {{"));
            self.nested(2, false);
        }
        if self.random.bool() {
            self.line("} else {");
            self.nested(2, false);
        }
        self.line("}");
    }

    fn labelled(&mut self) {
        let (label, is_loop) = (self.name("l"), self.random.u8(..3) > 0);
        if is_loop {
            let counter = self.name("n");
            // A driver unrolls a loop whose count it knows.
            let limit = ["1", "2", "3", "and(i, 3)"][self.random.usize(..4)];
            self.line(format!("var {counter}: u32"));
            self.line(format!(
                "{label}: loop {{ if ge({counter}, {limit}) {{ break }} {counter} = add({counter}, 1) {KEEP}"
            ));
            self.declare(counter, Type::Scalar(Scalar::U32), None);
        } else {
            self.line(format!("{label}: block {{"));
        }
        self.labels.push((label, is_loop));
        self.nested(4, false);
        self.labels.pop();
        self.line("}");
    }

    fn switch(&mut self) {
        let scalar = self.any_integer(3);
        let selector = self.expression(&Type::Scalar(scalar), 1);
        self.line(format!("switch and({selector}, 3) {{"));
        self.depth += 1;
        let arms: [&[&str]; 3] = [
            &["case 0", "case 1, 3"],
            &["case 2", "default"],
            &["case 3", "case 0", "default"],
        ];
        for arm in arms[self.random.usize(..3)] {
            self.line(format!("{arm} {{"));
            self.nested(2, false);
            self.line("}");
        }
        self.depth -= 1;
        self.line("}");
    }

    fn leave(&mut self) {
        let chosen = self.random.choice(&self.labels).cloned();
        let Some((label, is_loop)) = chosen.filter(|_| self.random.u8(..6) > 0) else {
            // An early return from the kernel would leave most of it untested.
            if self.calls_left <= 1 && !self.has_barriers {
                self.leave_function();
            }
            return;
        };
        let word = if is_loop && self.random.bool() {
            "continue"
        } else {
            "break"
        };
        let is_bare = is_loop && self.random.bool();
        self.line(if is_bare {
            word.to_owned()
        } else {
            format!("{word} {label}")
        });
    }

    fn leave_function(&mut self) {
        let value = self.result.clone().map(|ty| self.expression(&ty, 2));
        self.line(format!("return {}", value.unwrap_or_default()));
    }

    fn call_statement(&mut self) {
        let Some(function) = self.random.choice(&self.functions).cloned() else {
            return;
        };
        // A pointer parameter needs a place to point to.
        for (ty, _) in function
            .parameters
            .iter()
            .filter(|(_, space)| space.is_some())
        {
            self.variable(Some(ty.clone()));
        }
        let Some(call) = self.call(&function, 1) else {
            return;
        };
        match function.result {
            Some(ty) => drop(self.name_value(&ty, &call)),
            None => self.line(call),
        }
    }

    fn variable(&mut self, ty: Option<Type>) {
        let (name, ty) = (self.name("v"), ty.unwrap_or_else(|| self.any_type()));
        let value = if self.random.u8(..4) > 0 {
            format!(" = {}", self.expression(&ty, 1))
        } else {
            String::new()
        };
        self.line(format!("var {name}: {ty}{value}"));
        self.declare(name, ty, Some("local"));
    }

    /// Mixes this point of the program, and a value in scope, into the checksum in the state's last
    /// field.
    fn observe(&mut self) {
        let Variable { text, ty, .. } = self.any_part(|_| true);
        self.observe_part(text, ty);
    }

    pub(super) fn observe_part(&mut self, mut text: String, mut ty: Type) {
        while ty.count() > 0 {
            (text, ty) = self.step(&text, &ty, None);
        }
        let word = self.random.u32(..lanes_of(&ty).1.bits().div_ceil(32));
        self.observe_word(&text, word);
    }

    /// Mixes every bit of a scalar, a vector or an array into the checksum.
    pub(super) fn observe_all(&mut self, text: &str, ty: &Type) {
        match ty {
            Type::Scalar(scalar) => {
                (0..scalar.bits().div_ceil(32)).for_each(|word| self.observe_word(text, word));
            }
            _ => (0..ty.count())
                .for_each(|index| self.observe_all(&format!("{text}[{index}]"), &ty.part(index).1)),
        }
    }

    fn observe_word(&mut self, text: &str, word: u32) {
        let value = match word {
            0 => text.to_owned(),
            _ => format!("shr({text}, {})", 32 * word),
        };
        let mark = 2 * self.lines.len() + 1;
        self.line(format!(
            "states[i].m6 = add(mul(states[i].m6, {mark}), cast<u32>({value}))"
        ));
    }

    pub(super) fn declare(&mut self, text: String, ty: Type, space: Option<&'static str>) {
        self.variables.push(Variable { text, ty, space });
    }
}
