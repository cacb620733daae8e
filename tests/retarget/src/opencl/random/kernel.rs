//! Writes the kernel: its views of the buffers, its body, and the folding of its state into `out`.

use super::{
    Generator,
    places::Place,
    types::{Int, Kind, Space, Type, UINT},
};

/// A work-item's part of a buffer starts with words. Its second half may be viewed as another type.
const HALF_BYTES: usize = 128;

impl Generator {
    pub(super) fn prologue(&mut self) {
        self.line(
            "kernel void k(global uint *out, global uint *a, global uint *b, constant uint *c, \
             local uint *scratch, uint n) {",
        );
        self.line("uint id = get_global_id(0), lid = get_local_id(0), h = n + id;");
        self.line("out += id * 64; a += id * 64; b += id * 64; scratch += lid * 64;");
        self.scope
            .extend(["id", "n", "h"].map(|it| Place::read_only(it, UINT)));
        // Few words make it likely that two accesses meet.
        let words = self.pick(&[4, 8, 8, 16, 32]);
        for name in ["a", "b"] {
            self.scope.push(Place::read_only(
                name,
                Type::pointer(Space::Global, UINT, 0..words),
            ));
        }
        self.scope.push(Place::read_only(
            "c",
            Type::pointer(Space::Constant, UINT, 0..32),
        ));
        if self.features.buffer_views {
            let ty = self.data_type(3, HALF_BYTES);
            self.view("a", Space::Global, &ty);
            self.view("b", Space::Global, &ty);
            if self.chance(40) {
                self.view("c", Space::Constant, &ty);
            }
        }
        if self.features.local {
            self.line(format!(
                "for (int i = 0; i < {words}; i++) scratch[i] = c[i] + id;"
            ));
            let ty = Type::pointer(Space::Local, UINT, 0..words);
            self.scope.push(Place::read_only("scratch", ty));
            if self.chance(70) {
                self.local_array();
            }
        }
        self.declare_several(self.features.size + 1, Space::Private, true);
    }

    fn view(&mut self, buffer: &str, space: Space, element: &Type) {
        let length = (HALF_BYTES / element.size()).min(4) as i32;
        let ty = Type::pointer(space, element.clone(), 0..length);
        let name = format!("{buffer}_view");
        self.line(format!(
            "{} = ({})({buffer} + 32);",
            ty.declare("", &name),
            ty.name()
        ));
        self.scope.push(Place::read_only(&name, ty));
    }

    fn local_array(&mut self) {
        let ty = self.data_type(2, 96);
        let declaration = ty
            .clone()
            .array(4)
            .declare(Space::Local.qualifier(), "shared");
        self.line(format!("{declaration};"));
        let fill = each_int(&ty, "shared[lid]", 0, false, &|it, _| {
            format!("{it} = h++ & 127;")
        });
        self.line(fill);
        self.scope
            .push(Place::variable("shared[lid]", ty, Space::Local));
    }

    pub(super) fn kernel_body(&mut self) {
        for helper in self.helpers.clone() {
            self.statements(self.features.size);
            self.call_to(&helper);
        }
        self.statements(3 + self.features.size * 6);
        self.line("out[0] = h;");
        let mut wipes = Vec::new();
        for (index, place) in self.scope.clone().iter().enumerate() {
            let ty = match &place.ty {
                _ if place.space == Space::Constant => continue,
                _ if place.addressable => place.ty.clone(),
                Type::Pointer(buffer) if buffer.space != Space::Constant => {
                    buffer.target.clone().array(buffer.reach.len())
                }
                _ => continue,
            };
            let folding = self.folding(&ty, &place.text, false);
            self.line(format!("h = 0; {folding} out[{}] = h;", index + 1));
            // A store leaves padding unspecified, and the buffers are compared byte by byte.
            if !place.addressable && !ty.is_dense() {
                let (size, name) = (ty.size(), &place.text);
                wipes.push(format!(
                    "for (int i = 0; i < {size}; i++) ((global uchar *){name})[i] = 0;"
                ));
            }
        }
        self.lines.extend(wipes);
        self.line("}");
    }

    /// Statements that mix a value into `h`: all of it, or a sample.
    pub(super) fn folding(&self, ty: &Type, text: &str, sample: bool) -> String {
        each_int(ty, text, 0, sample, &|it, int| match int.bytes {
            8 => format!("h = h * 31 + (uint){it} + (uint)((ulong){it} >> 32);"),
            _ => format!("h = h * 31 + (uint){it};"),
        })
    }

    pub(super) fn fold(&mut self, ty: &Type, text: &str) {
        self.line(self.folding(ty, text, true));
    }
}

/// Applies `visit` to the integers of a value. Behind a pointer, it takes only a sample.
fn each_int(
    ty: &Type,
    text: &str,
    level: usize,
    sample: bool,
    visit: &dyn Fn(&str, Int) -> String,
) -> String {
    let inner = |ty: &Type, text: String| each_int(ty, &text, level + 1, sample, visit);
    let parts: Vec<_> = match ty {
        Type::Int(int) => return visit(text, *int),
        Type::Vector(int, lanes) => (0..*lanes)
            .filter(|lane| !sample || lane + 1 == *lanes)
            .map(|lane| visit(&format!("{text}.s{lane}"), *int))
            .collect(),
        Type::Array(element, length) if sample => {
            return inner(element, format!("{text}[{}]", length - 1));
        }
        Type::Array(element, length) => {
            let body = inner(element, format!("{text}[j{level}]"));
            return format!("for (int j{level} = 0; j{level} < {length}; j{level}++) {{ {body} }}");
        }
        Type::Record(record) => (record.members.iter().enumerate())
            .take(if record.kind == Kind::Union {
                1
            } else {
                usize::MAX
            })
            .map(|(index, ty)| inner(ty, format!("{text}.m{index}")))
            .collect(),
        Type::Pointer(pointer) => {
            let body = each_int(&pointer.target, &format!("(*{text})"), level, true, visit);
            return if pointer.nullable {
                format!("if ({text}) {{ {body} }}")
            } else {
                body
            };
        }
    };
    parts.join(" ")
}
