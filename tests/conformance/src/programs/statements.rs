//! Functions and statements. Every loop counts, so every program ends.

use spvc_interpreter::{Scalar, Type};

use super::{Function, INVOCATIONS, Variable, Writer, shrink::KEEP};

const DEEPEST: usize = 5;

impl Writer {
    pub(super) fn module(&mut self, state: &Type) {
        self.line(format!("type State = {state}"));
        for _ in 0..self.random.usize(1..=3) {
            self.function(state);
        }
        let (workgroup, scratch) = (INVOCATIONS / 2, self.any_type());
        self.begin_function(state, None, 4);
        self.line(format!(
            "kernel program(states: buffer<State>) workgroup({workgroup}) {{"
        ));
        self.depth += 1;
        self.line("let i = global_id(0)");
        self.line(format!("shared scratch: array<{workgroup}, {scratch}>"));
        let first = self.expression(&scratch, 1);
        self.line(format!("scratch[local_id(0)] = {first}"));
        self.declare("scratch[local_id(0)]".to_owned(), scratch, Some("shared"));
        self.statements(10);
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
                    let (name, ty) = (self.name("v"), self.any_type());
                    let value = self.expression(&ty, 2);
                    self.line(format!("let {name} = {value}"));
                    self.declare(name, ty, None);
                }
                1 | 2 => self.variable(None),
                3..=5 => {
                    let Variable { text, ty, .. } =
                        self.any_part(|variable| variable.space.is_some());
                    let value = self.expression(&ty, 2);
                    self.line(format!("{text} = {value}"));
                }
                6 | 7 => self.call_statement(),
                8 if self.random.u8(..3) == 0 => self.search(),
                8 => self.observe(),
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
            let (counter, limit) = (self.name("n"), self.random.u8(1..=3));
            self.line(format!("var {counter}: u32"));
            self.line(format!("{label}: loop {{"));
            self.line(format!(
                "  if ge({counter}, {limit}) {{ break }} {counter} = add({counter}, 1) {KEEP}"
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

    /// A loop that is tested at its end, so invocations leave at different times with what they have just read.
    fn search(&mut self) {
        let (found, counter) = (self.name("v"), self.name("n"));
        self.line(format!("var {found}: u32 var {counter} = and(i, 3) {KEEP}"));
        self.line(format!(
            "loop {{ {found} = add(mul({found}, 3), states[i].m6) states[i].m6 = add({found}, 1)"
        ));
        self.line(format!(
            "  {counter} = add({counter}, 1) if eq({counter}, 4) {{ break }} }} {KEEP}"
        ));
        self.line(format!("states[i].m6 = xor(states[i].m6, shl({found}, 7))"));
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
            // Leaving the kernel early would leave most of it untried.
            if self.calls_left <= 1 {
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
            Some(ty) => {
                let name = self.name("v");
                self.line(format!("let {name} = {call}"));
                self.declare(name, ty, None);
            }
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

    /// Folds the path taken, and something in scope, into the state's last field.
    fn observe(&mut self) {
        let Variable {
            mut text, mut ty, ..
        } = self.any_part(|_| true);
        while ty.count() > 0 {
            (text, ty) = self.step(&text, &ty, None);
        }
        let mark = self.lines.len();
        self.line(format!(
            "states[i].m6 = add(mul(states[i].m6, {}), cast<u32>({text}))",
            2 * mark + 1
        ));
    }

    fn declare(&mut self, text: String, ty: Type, space: Option<&'static str>) {
        self.variables.push(Variable { text, ty, space });
    }
}
