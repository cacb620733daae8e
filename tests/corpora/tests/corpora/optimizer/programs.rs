//! Random GLSL compute shaders: loops with exits, branches, calls, and stores to parts of variables.

use fastrand::Rng;

use super::expressions::{INPUTS, Scope, Type, UINT};

/// The buffer `w` has the inputs, and then the results.
pub(super) const WORDS: usize = 64;

const HEAD: &str = "#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer W { uint w[]; };
layout(constant_id = 0) const int8_t SPECIAL8 = int8_t(-77);
layout(constant_id = 1) const uint16_t SPECIAL16 = 0x9abcus;
layout(constant_id = 2) const int SPECIAL32 = -3;
layout(constant_id = 3) const uint64_t SPECIAL64 = 0x8000000180000002ul;
struct Pair { uvec2 a; uint b[2]; };
uint g = 5u;
";
const MAIN: &str = "void main()";
/// Every function has these, and can store to the places in `PARTS`.
const COMPOSITES: &str = "mat2 m = mat2(1, 2, 3, 4); uint t[3] = uint[](5u, 6u, 7u);
mediump uvec2 r[2]; r[0] = uvec2(8); r[1] = uvec2(9); Pair p = Pair(uvec2(1, 2), uint[](3u, 4u));
uvec2 q = uvec2(w[0] & 7u, 1); uint d[3] = t, e[3] = uint[](w[1], w[2], w[3]); Pair o = p;
";
/// The places that a store can write, each with its number of lanes and its type.
const PARTS: &[(&str, u32, &str)] = &[
    ("m[0]", 2, "vec2"),
    ("m[0].x", 1, "float"),
    ("m[0].y", 1, "float"),
    ("m[1].y", 1, "float"),
    ("t[1]", 1, "uint"),
    ("t[2]", 1, "uint"),
    ("r[0]", 2, "uvec2"),
    ("r[1].x", 1, "uint"),
    ("p.a", 2, "uvec2"),
    ("p.a.y", 1, "uint"),
    ("p.b[1]", 1, "uint"),
    ("q.x", 1, "uint"),
    ("d[g % 3u]", 1, "uint"),
    ("o.a[g & 1u]", 1, "uint"),
];
const COPIES: &[&str] = &[
    "d = t;",
    "t = e;",
    "o = p;",
    "p = o;",
    "q = q.yx;",
    "q.y = e[g % 3u];",
    "m = mat2(q & 7u, m[0]);",
    "p.b = uint[](t[2], d[0]);",
];

struct Writer {
    scope: Scope,
    text: String,
    variables: Vec<(String, Type)>,
    /// Functions that return nothing and take an `inout uint`.
    procedures: Vec<String>,
    /// What the function returns, unless it is `main` or a procedure.
    result: Option<Type>,
    has_parts: bool,
    loops: u32,
    counters: u32,
}

/// A third each of the programs are mostly arithmetic, mostly control flow, and stores to parts.
pub(super) fn program(seed: u64) -> String {
    let mut writer = Writer {
        scope: Scope {
            random: Rng::with_seed(seed),
            is_mixed: seed.is_multiple_of(3),
            values: Vec::new(),
            functions: Vec::new(),
            constants: Vec::new(),
        },
        text: String::new(),
        variables: Vec::new(),
        procedures: Vec::new(),
        result: None,
        has_parts: seed % 3 == 2,
        loops: 0,
        counters: 0,
    };
    let mut program = HEAD.to_owned();
    let ty = writer.scope.any_type();
    program += &writer.function(&format!("{ty} f({ty} a)"), Some(ty), &[("a", ty)], 2);
    writer.scope.functions.push(("f".into(), ty));
    program += &writer.function(
        "void change(inout uint a)",
        None,
        &[("a", UINT), ("g", UINT)],
        2,
    );
    writer.procedures.push("change".into());
    program + &writer.function(MAIN, None, &[("g", UINT)], 4)
}

impl Writer {
    fn function(
        &mut self,
        head: &str,
        result: Option<Type>,
        given: &[(&str, Type)],
        size: u32,
    ) -> String {
        self.result = result;
        self.variables = given.iter().map(|it| (it.0.into(), it.1)).collect();
        self.scope.values = self.variables.clone();
        for number in 0..size {
            let ty = self.scope.any_type();
            let value = self.value(ty);
            self.line(format!("{ty} v{number} = {value};"));
            self.variables.push((format!("v{number}"), ty));
            self.scope.values = self.variables.clone();
        }
        if self.has_parts {
            let parts = PARTS.iter().map(|it| (it.0.into(), UINT.with_lanes(it.1)));
            self.scope.values.extend(parts);
        }
        let is_flow = !self.scope.is_mixed && !self.has_parts;
        for _ in 0..size {
            match is_flow && head == MAIN {
                true => self.repeat(3),
                false => self.statement(if self.scope.is_mixed { 1 } else { 2 }),
            }
            // Records every variable now, since later statements would overwrite most wrong values.
            if head == MAIN {
                (self.scope.values.clone().iter()).for_each(|it| self.record(&it.0));
            }
        }
        match result {
            Some(_) => self.leave(),
            None if head == MAIN => self.store_results(),
            None => {}
        }
        let constants = std::mem::take(&mut self.scope.constants).join("\n");
        let composites = if self.has_parts { COMPOSITES } else { "" };
        let body = std::mem::take(&mut self.text);
        format!("{head} {{\n{constants}\n{composites}{body}}}\n")
    }

    fn record(&mut self, value: &str) {
        let at = INPUTS + self.scope.random.usize(..8);
        self.line(format!("w[{at}] = w[{at}] * 3u + uint({value});"));
    }

    fn store_results(&mut self) {
        let mut results = self.scope.values.clone();
        while self.scope.is_mixed && results.len() < 16 {
            let ty = self.scope.any_type();
            results.push((self.value(ty), ty));
        }
        for (number, (value, ty)) in results.into_iter().enumerate() {
            let wide = Type {
                bits: 64,
                is_signed: false,
                ..ty
            };
            let lane = |lane| format!("x.{} * {}ul", &"xyzw"[lane..=lane], 2 * lane + 1);
            let sum = Vec::from_iter((0..ty.lanes as usize).map(lane)).join(" + ");
            let at = INPUTS + 8 + 2 * number;
            self.line(format!(
                "{{ {wide} x = {wide}({value}); uint64_t y = {sum}; w[{at}] = uint(y); w[{at} + 1] = uint(y >> 32); }}"
            ));
        }
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text += "\n";
    }

    fn value(&mut self, ty: Type) -> String {
        let depth = if self.scope.is_mixed {
            3
        } else {
            self.scope.random.u32(..3)
        };
        self.scope.integer(ty, depth)
    }

    fn block(&mut self, head: String, depth: u32) {
        self.line(head + " {");
        for _ in 0..self.scope.random.u32(1..4) {
            self.statement(depth - 1);
        }
        self.line("}");
    }

    fn statement(&mut self, depth: u32) {
        let (name, ty) = self.scope.random.choice(&self.variables).unwrap().clone();
        match self.scope.random.u32(..if depth == 0 { 11 } else { 22 }) {
            0..6 if self.has_parts => self.store_parts(),
            0..7 => {
                let operator = self.scope.pick(&["=", "=", "=", "+=", "^=", "|="]);
                let value = self.value(ty);
                self.line(format!("{name} {operator} {value};"));
            }
            7 if self.result.is_none() => match self.scope.random.choice(&self.procedures) {
                Some(procedure) if ty == UINT && name != "g" => {
                    self.line(format!("{procedure}({name});"))
                }
                _ => self.record(&name),
            },
            7..9 => self.exit(),
            9 | 10 => self.line(format!("{name} += {ty}(1);")),
            11..14 => {
                let condition = self.scope.condition(1);
                self.block(format!("if ({condition})"), depth);
                if self.scope.random.bool() {
                    self.block("else".into(), depth);
                }
            }
            14 => self.switch(depth),
            15 | 16 if depth > 1 => {
                // Generates a value that an inner loop leaves unchanged, and that changes after that
                // loop.
                let [before, after] = [(); 2].map(|()| self.value(ty));
                self.line(format!("{name} = {before};"));
                self.repeat(1);
                self.line(format!("{name} += {after};"));
            }
            _ => self.repeat(depth),
        }
    }

    fn store_parts(&mut self) {
        let copy = self.scope.pick(COPIES);
        self.line(copy);
        for _ in 0..3 {
            let (place, lanes, ty) = self.scope.pick(PARTS);
            let value = match self.scope.random.u32(..3) {
                0 if ty == "uvec2" => "q".into(),
                _ => format!(
                    "{ty}({} & 255u)",
                    self.scope.integer(UINT.with_lanes(lanes), 0)
                ),
            };
            self.line(format!("{place} = {value};"));
        }
    }

    fn exit(&mut self) {
        let condition = self.scope.condition(1);
        self.line(format!("if ({condition}) {{"));
        match self.scope.random.u32(..8) {
            0..4 if self.loops > 0 => self.line("break;"),
            4..7 if self.loops > 0 => self.line("continue;"),
            // If `main` returned early, it would record no results.
            _ if self.procedures.is_empty() => self.leave(),
            _ => self.line("g += 1u;"),
        }
        self.line("}");
    }

    fn leave(&mut self) {
        let value = self.result.map(|ty| self.value(ty));
        self.line(format!("return {};", value.unwrap_or_default()));
    }

    fn switch(&mut self, depth: u32) {
        let selector = self.value(UINT);
        self.line(format!("switch ({selector} & 3u) {{"));
        for label in ["case 0u:", "case 2u:", "default:"] {
            self.block(label.into(), depth);
            if self.scope.random.u32(..4) > 0 {
                self.line("break;");
            }
        }
        self.line("}");
    }

    fn repeat(&mut self, depth: u32) {
        self.counters += 1;
        let (counter, ty) = (
            format!("i{}", self.counters),
            self.scope.any_type().with_lanes(1),
        );
        let hint = self.scope.pick(&["", "[[unroll]] "]);
        self.line("{");
        let (head, tail) = match self.scope.random.u32(..6) {
            0 => {
                self.line(format!("{ty} {counter} = {ty}(0);"));
                ("do".into(), format!("while (++{counter} < {ty}(2));"))
            }
            1 => {
                let limit = format!("{ty}(w[{}] & 3u)", self.scope.random.usize(..INPUTS));
                let head =
                    format!("for ({ty} {counter} = {ty}(0); {counter} < {limit}; {counter}++)");
                (head, String::new())
            }
            _ => (self.counting(&counter, ty), String::new()),
        };
        self.scope.values.push((counter, ty));
        self.loops += 1;
        self.block(format!("{hint}{head}"), depth);
        self.loops -= 1;
        self.scope.values.pop();
        self.line(tail + "}");
    }

    /// The head of a loop of a few rounds. Its counter does not wrap, since lavapipe miscounts those.
    fn counting(&mut self, counter: &str, ty: Type) -> String {
        loop {
            let start = self.scope.number(ty);
            let (far, near) = (self.scope.number(ty), self.scope.random.i128(-3..4));
            let step = self.scope.pick(&[1, 1, -1, near, far]);
            let (far, near) = (self.scope.number(ty), self.scope.random.i128(-4..5));
            let limit = ty.wrap(self.scope.pick(&[start + near, far]));
            let test = self.scope.pick(&["<", "<=", ">", ">=", "!="]);
            let goes_on = |round: i128| match (test, start + round * step) {
                ("<", value) => value < limit,
                ("<=", value) => value <= limit,
                (">", value) => value > limit,
                (">=", value) => value >= limit,
                (_, value) => value != limit,
            };
            let end = (0..5).find(|it| !goes_on(*it)).map(|it| start + it * step);
            if end.is_none_or(|end| end == start || end != ty.wrap(end)) {
                continue;
            }
            let (operator, step) = self.scope.pick(&[("+=", step), ("-=", -step)]);
            let [start, limit, step] =
                [start, limit, step].map(|it| self.scope.constant(ty, ty.literal(it)));
            let (name, _) = self.scope.random.choice(&self.variables).unwrap();
            let effect = self
                .scope
                .pick(&["", "", "", &format!("{name}++, ")])
                .to_owned();
            return format!(
                "for ({ty} {counter} = {start}; {effect}{counter} {test} {limit}; {counter} {operator} {step})"
            );
        }
    }
}
