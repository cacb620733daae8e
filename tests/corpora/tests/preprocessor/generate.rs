//! Random sources, most of which compile, with a few oddities in each.

use fastrand::Rng;

use crate::sides::{Case, INCLUDE};

const VERSIONS: &str = "450|450|450 core|450 // c|400|150|310 es|310 es";
const ODD_VERSIONS: &str = "450// c|450 //a-long-first-word|450core|0450|450 /**/ core|310es|310 es// c|310 es /**/|\
                            310|999|450 es|450 core x|100|4\\\n50|450 \\\n|310 \\\nes|450 // \\";
const BEFORE_VERSION: &str =
    "\n| |// c\n|/* c */|/*\n*/\n|// c \\\n\n|#\n|#define Z\n|#if 0\n#version 400\n#endif\n|\\\n";
/// The program has a variable of each of these names, so it compiles whether or not they are macros.
const NAMES: &str = "A|B|C|AB|A1";
const PREDEFINED: &str = "VULKAN|GL_ES|GL_core_profile|GL_VERTEX_SHADER|GL_FRAGMENT_SHADER|GL_EXT_multiview|GL_NONE|\
                          __LINE__|__FILE__|__VERSION__|NOTHING|P|Q";
const NUMBERS: &str = "0|1|1|2|3|5|010|0x10|31|32|450|2147483647|4294967295";
const ODD_NUMBERS: &str = "1u|1U|1l|1ul|1us|1s|2f|2h|1.0|1.|.5|1e2|1.0f|1.0lf|1.0hf|1.0l|1.5h|1e|1e+|09|09.5|0x|0xg|0b11|0b2|\
                           0x1FFFFFFFF|4294967296|4294967296l|65536s|1.#INF|2.#INF|1.#|1A|0x1u|2AB|1.0fA|1.0fe2m1|1.e1|\
                           'a'|'\\n'|'\"'|' '|'\t'|'('|'/'|'ab'|''|'|'\\0'|\"s\"|\"a  //b\"|\"(\"|\"\\q\"|\"\\x\"|\"\\x4\\\"\"|\"";
const OPERATORS: &str = "+,-,*,+,-,/,%,<<,>>,<,>,<=,>=,==,!=,&,^,|,&&,&&,||,||";
const ODD_TEXT: &str = " |\t|/**/|/* ( */|/*\n*/|/*/ */|/* *\\\n/|/* \\\n */|/\\\n* */|\\\n|\\\n|\\ \n|\\|// c|// c \\|/\\\n/ c|\
                        // é\\|\n|\n |#|##|(|)|,|{|\x0c|\x0b|é|++|--|=|^^|?|\"|'|/*|defined|;|.";
const FUNCTIONS: &str =
    "F(x) x|F(x) (x + A)|F(x) 3|F( x )x|G(x, y) (x - y)|G(x, y) y|G(x,y) F(x) * y|H() 2|H() B";
const ODD_FUNCTIONS: &str = "F(x) x F|F(x) (x##1)|F(x) A##x|F(x) (defined x)|G(x, y) x##y|H() F|J(x, y) x # # y|J(x, y) (x ## y)";
const ODD_DIRECTIVES: &str = "#|# 1|#nothing|#error|#error \"a\\q\" b|#version 450|#pragma|#pragma x 1ul|#pragma optimize(|\
    #define|#define 1|#define A+1|#define C\"s\"|#define U(x, x) x|#define U(x|#define U(x) #y|#define U(x) #x|#define U(x) x##|\
    #define U(x,) x|#define GL_X 1|#define VULKAN 100|#define VULKAN 1|#undef VULKAN|#define __LINE__ 3|#define A__B|\
    #define defined 1|#undef A B|#undef|#define C F(|#define C )|#define C F|#define C|#define C defined A|#define C defined(B)|\
    #define C J(__LI, NE__)|#else|#endif|#elif 1|## endif|# # else|#ifdef|#ifdef A B|#if|#line|#line -3|#line 5 6 7|\
    #line 7 \"a\\b\"|#line __LINE__|#line 2147483647|#extension all : warn|#extension all : disable|#extension GL_none : enable|\
    #extension GL_ARB_shading_language_420pack : disable|#extension GL_ARB_shading_language_420pack : warn|\
    #extension GL_EXT_spirv_intrinsics : enable|#extension GL_ARB_gpu_shader_int64 : enable|#extension";

/// Pieces for sources that have no structure, which test only how text is split into lines and tokens.
const SCRAPS: &str = "\n|\n|\n|\n| | |\n#if |\n#if 0\n|\n#if 1\n|\n#else\n|\n#elif |\n#define A |\n#define F(x) |\n#define J(x, y) |\
                      \n#undef A\n|\n#line |\n#pragma |A|B|x|y|F(|J(|(|)|)|,|;|0|1|9|e|f|u|l|h|s|0x|.|+|-|*|/|<|=|&|\\|__LINE__";

struct Generator {
    random: Rng,
    /// One in this many choices is an odd one.
    rarity: u32,
    /// Whether `#line` may be generated. That needs a source with no header, since the `#line`s around
    /// a header would be hard to compute.
    may_renumber: bool,
}

pub(crate) fn generate(seed: u64) -> Case {
    let mut random = Rng::with_seed(seed);
    let (is_hlsl, has_header) = (random.u8(..4) == 0, random.u8(..4) == 0);
    let mut it = Generator {
        rarity: [25, 60, 150][random.usize(..3)],
        random,
        may_renumber: !has_header,
    };
    let mut source = String::new();
    if is_hlsl {
        source += "static int v, A, B, C, AB, A1;\n";
    } else {
        let (is_odd, is_late) = (it.is_odd() && !has_header, it.is_odd() && !has_header);
        source += if is_late { it.pick(BEFORE_VERSION) } else { "" };
        source += &format!(
            "#version {}\n",
            it.pick(if is_odd { ODD_VERSIONS } else { VERSIONS })
        );
        if it.random.bool() {
            source += "#extension GL_ARB_shading_language_420pack : enable\n";
        }
        source += "int v, A, B, C, AB, A1;\n";
    }
    source += "int F(int x) { return x; } int G(int x, int y) { return y; } int H() { return 1; }\nvoid main() {\n";
    let pastes = it.random.bool() && (!source.contains(" es") || it.is_odd());
    source += if pastes {
        "#define J(x, y) (x##y)\n"
    } else {
        "#define J(x, y) (x + y)\n"
    };
    source += "#ifndef P\n#define P 7\n#endif\n";
    for _ in 0..3 {
        let function = it.pick_either(FUNCTIONS, ODD_FUNCTIONS);
        source += &format!("#undef {}\n#define {function}\n", &function[..1]);
    }
    if it.random.u8(..6) == 0 {
        // These do not change the program, but each makes our preprocessor pass the source on to
        // glslang unreduced.
        source += if is_hlsl {
            "#define D defined A\n#if D\n#endif\n"
        } else {
            "// c \\\n\n"
        };
    }
    let mut header = String::new();
    if has_header {
        // No comment may be left open, since glslang is given the header as part of the source.
        header = it.block(1) + "// */\n";
        header += it.pick_either(
            "",
            "v = F\n|v = G(1,\n|v = 1; // c \\\n|#define Z \\\n|#if 1\n",
        );
        if it.random.bool() {
            header = format!("#ifndef GUARD\n#define GUARD\n{header}#endif\n");
        }
        source += &[INCLUDE, "#undef A\n", INCLUDE].concat();
    }
    source += &match it.random.u8(..3) {
        0 if !has_header => it.scraps(),
        _ => it.block(2),
    };
    source += it.pick("}\n|}\n|}|}\n#undef A|}\n// c");
    if it.random.u8(..8) == 0 && !has_header {
        source = source.replace('\n', "\r\n");
    }
    let defines = ["P", "Q"].map(|name| {
        let value = it.expression(1, false);
        (it.random.bool() && !value.contains('\n')).then(|| format!("{name}={value}"))
    });
    Case {
        is_hlsl,
        defines: defines.into_iter().flatten().collect(),
        source: source.into(),
        header: header.into(),
        keep_places: it.random.u8(..4) == 0,
    }
}

impl Generator {
    fn pick(&mut self, choices: &'static str) -> &'static str {
        let choices: Vec<_> = choices.split('|').collect();
        choices[self.random.usize(..choices.len())]
    }

    fn pick_either(&mut self, usual: &'static str, odd: &'static str) -> &'static str {
        let is_odd = self.random.u32(..self.rarity) < 5;
        self.pick(if is_odd { odd } else { usual })
    }

    fn is_odd(&mut self) -> bool {
        self.random.u32(..self.rarity) == 0
    }

    fn scraps(&mut self) -> String {
        let mut text = String::from(self.pick("|#if 0\n|#if 0\n|#define U |#if "));
        for _ in 0..self.random.u8(..12) {
            let choices = [
                SCRAPS,
                SCRAPS,
                SCRAPS,
                SCRAPS,
                SCRAPS,
                ODD_TEXT,
                ODD_NUMBERS,
            ];
            let choices = choices[self.random.usize(..choices.len())];
            text += self.pick(choices);
        }
        let ends = "#endif\n".repeat(text.matches("#if").count());
        format!("{text}\n{ends}")
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.random.u32(1..3 + 2 * depth))
            .map(|_| self.item(depth))
            .collect()
    }

    fn item(&mut self, depth: u32) -> String {
        if self.is_odd() || self.is_odd() {
            let directive = self.pick(ODD_DIRECTIVES);
            let is_allowed = self.may_renumber || !directive.starts_with("#line");
            return self.line(if is_allowed { directive } else { "#" }.into());
        }
        let (name, value) = (self.pick(NAMES), self.expression(2, false));
        let text = match self.random.u8(..13) {
            0..3 if depth > 0 => return self.conditional(depth - 1),
            3..5 => format!("#undef {name}\n#define {name} {value}"),
            5 => self
                .pick_either(
                    "#undef A|#define U 2|#define U  2|v = 1;",
                    "#define A1 2|#define U(x) x",
                )
                .into(),
            6 if self.may_renumber => {
                let file = self.pick("|| 5| 0| \"name\"| __FILE__| 1 + 2");
                format!("#line {}{file}", self.pick("0|1|10|10|(2 * 50)|VULKAN"))
            }
            7 if depth > 0 => {
                // A directive in the middle of a statement, and perhaps of a macro's arguments.
                let (before, after) = [
                    ("v = (", "1);"),
                    ("v = G(1,", "B);"),
                    ("v = F", "(2);"),
                    ("v = C", "+ 1;"),
                ][self.random.usize(..4)];
                let inside = self.pick_either(
                    "|\n|// c\n",
                    "#if 0\n#endif\n|#undef U\n|#if 1\n#else\n#endif\n",
                );
                format!("{before}\n{inside}{after}")
            }
            8 if self.random.u8(..4) == 0 => {
                // Token pasting and `#` depend on whether a line starts with a space.
                let space = self.pick("| |/**/");
                let call = self.pick_either(
                    "v = J(A, B\n?+ 1);|v = J(A, \n?B);|v = J(A,\n?1);",
                    "v = J(A, B\n?1);|#define S(x) #x\nS(a\n?b);",
                );
                call.replace('?', space)
            }
            _ => format!("v = int({value});"),
        };
        self.line(text)
    }

    fn conditional(&mut self, depth: u32) -> String {
        let opening = match self.random.u8(..4) {
            0 => format!("#{} {}", self.pick("ifdef|ifndef"), self.name(true)),
            _ => format!("#if {}", self.expression(3, true)),
        };
        let mut text = self.line(opening) + &self.block(depth);
        if self.random.u8(..3) == 0 {
            let condition = self.expression(2, true);
            text += &(self.line(format!("#elif {condition}")) + &self.block(depth));
        }
        if self.random.bool() {
            text += &(self.line("#else".into()) + &self.block(depth));
        }
        text + &self.line("#endif".into())
    }

    /// Ends the line, and may put something odd anywhere in it.
    fn line(&mut self, mut text: String) -> String {
        while self.is_odd() || self.is_odd() {
            let at = self.random.usize(..=text.len() + 4).min(text.len());
            text.insert_str(text.floor_char_boundary(at), self.pick(ODD_TEXT));
        }
        format!(
            "{}{text}{}\n",
            self.pick("|||  |\t"),
            self.pick("||| | // c| /* c */|\n")
        )
    }

    fn name(&mut self, in_condition: bool) -> &'static str {
        match self.random.u8(..6) {
            0 | 1 if in_condition => self.pick(PREDEFINED),
            0 if self.random.u8(..4) == 0 => {
                self.pick("__LINE__|__LINE__|__FILE__|__VERSION__|VULKAN|P|P")
            }
            _ => self.pick(NAMES),
        }
    }

    fn expression(&mut self, depth: u32, in_condition: bool) -> String {
        if self.is_odd() {
            return self.pick(ODD_NUMBERS).into();
        }
        let choice = self.random.u8(if depth == 0 { 0..5 } else { 0..14 });
        let mut inner = || self.expression(depth - 1, in_condition);
        match choice {
            5..10 => {
                let (left, right) = (inner(), inner());
                let operators: Vec<_> = OPERATORS.split(',').collect();
                let usable = if in_condition { operators.len() } else { 3 };
                let operator = operators[self.random.usize(..usable)];
                format!("{left}{}{operator} {right}", self.pick("| "))
            }
            10 => format!("({})", inner()),
            11 => {
                let operand = inner();
                format!(
                    "{} {operand}",
                    self.pick(if in_condition { "!|!|-|~|+" } else { "-|~" })
                )
            }
            12 => {
                let (a, b) = (inner(), inner());
                match self.random.u8(..10) {
                    0..4 => format!("F({a})"),
                    4..7 => format!("G({a}, {b})"),
                    7 => "H()".into(),
                    _ => self.pick_either(
                        "J(A, B)|J(A,1)|F(B)|F (A)|F(2)",
                        "F()|F|J(, 1)|J(A,)|H(1)|F(1, 2)|H()(1)|F(F)(1)|F({1, 2})|J(__LI, NE__)",
                    ).into(),
                }
            }
            0 | 13 if in_condition => self
                .pick("defined ?|defined(?)|defined ( ? )")
                .replace('?', self.name(true)),
            1 | 2 => self.name(in_condition).into(),
            _ => self.pick(NUMBERS).into(),
        }
    }
}
