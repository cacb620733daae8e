//! Finds the lvalues that the variables in scope lead to.

use std::ops::Range;

use super::{
    Generator,
    types::{Int, Kind, Space, Type},
};

#[derive(Clone)]
pub(super) struct Place {
    /// `@start,end@` stands for any index in that range, and `@count@` for a lane's number.
    pub(super) text: String,
    pub(super) ty: Type,
    pub(super) space: Space,
    pub(super) writable: bool,
    /// False where a pointer would dangle, be misaligned or bypass a union.
    pub(super) addressable: bool,
    /// For an element: the array or pointer that it is indexed from, and the valid indices.
    pub(super) row: Option<(String, Range<i32>)>,
    /// How many pointers lie on the way here.
    hops: usize,
}

impl Place {
    pub(super) fn variable(name: &str, ty: Type, space: Space) -> Self {
        Self {
            text: name.to_owned(),
            ty,
            space,
            writable: space != Space::Constant,
            addressable: true,
            row: None,
            hops: 0,
        }
    }

    /// A variable that random code may read, but neither change nor point to.
    pub(super) fn read_only(name: &str, ty: Type) -> Self {
        Self {
            writable: false,
            addressable: false,
            ..Self::variable(name, ty, Space::Private)
        }
    }

    /// A pointer to this place or to its row, and the indices that are valid from it.
    pub(super) fn base(&self) -> (String, Range<i32>) {
        self.row
            .clone()
            .unwrap_or_else(|| (format!("(&{})", self.text), 0..1))
    }

    pub(super) fn row_length(&self) -> usize {
        self.row.as_ref().map_or(1, |(_, indices)| indices.len())
    }

    fn part(&self, suffix: &str, ty: Type, addressable: bool) -> Self {
        Self {
            text: format!("{}{suffix}", self.text),
            ty,
            addressable: self.addressable && addressable,
            row: None,
            ..*self
        }
    }

    fn element(&self, base: &str, ty: Type, indices: Range<i32>) -> Self {
        let text = match indices.len() {
            1 => format!("(*{base})"),
            _ => format!("{base}[@{},{}@]", indices.start, indices.end),
        };
        Self {
            text,
            ty,
            row: Some((base.to_owned(), indices)),
            ..*self
        }
    }

    /// Adds this place and all that can be reached from it without testing for null.
    fn collect(self, max_hops: usize, byte_views: bool, found: &mut Vec<Self>) {
        let mut visit = |place: Self| place.collect(max_hops, byte_views, found);
        match &self.ty {
            Type::Int(_) => {}
            Type::Vector(int, lanes) => {
                visit(self.part(&format!(".s@{lanes}@"), Type::Int(*int), false));
            }
            Type::Array(element, length) => {
                visit(self.element(&self.text, Type::clone(element), 0..*length as i32));
            }
            Type::Record(record) => {
                for (index, ty) in record.members.iter().enumerate() {
                    let addressable = record.kind == Kind::Struct;
                    visit(self.part(&format!(".m{index}"), ty.clone(), addressable));
                }
            }
            Type::Pointer(pointer) if pointer.nullable || self.hops == max_hops => {}
            Type::Pointer(pointer) => visit(Self {
                space: pointer.space,
                writable: pointer.space != Space::Constant,
                addressable: true,
                hops: self.hops + 1,
                ..self.element(&self.text, pointer.target.clone(), pointer.reach.clone())
            }),
        }
        if byte_views && self.addressable && self.ty.is_dense() && self.ty.size() > 1 {
            let base = format!("(({}uchar *)&{})", self.space.qualifier(), self.text);
            let byte = Type::Int(Int::unsigned(1));
            found.push(self.element(&base, byte, 0..self.ty.size() as i32));
        }
        found.push(self);
    }
}

impl Generator {
    /// Picks a variable first, so that large ones don't crowd out the others.
    pub(super) fn find(&mut self, wanted: impl Fn(&Place) -> bool) -> Option<Place> {
        let max_hops = if self.at_program_scope { 0 } else { 3 };
        let may_view = self.features.byte_views && !self.at_program_scope;
        let first_try = may_view && self.chance(30);
        let mut order: Vec<_> = (0..self.scope.len()).collect();
        self.rng.shuffle(&mut order);
        // The latest variables are loop counters and pointers that exist to be used.
        if !order.is_empty() && self.chance(25) {
            order.insert(0, order.len() - 1);
        }
        for byte_views in [first_try, may_view] {
            for &index in &order {
                let mut found = Vec::new();
                self.scope[index]
                    .clone()
                    .collect(max_hops, byte_views, &mut found);
                found.retain(&wanted);
                if !found.is_empty() {
                    return Some(self.pick(&found));
                }
            }
        }
        None
    }

    /// Fills in the indices and lanes that a place's text leaves open.
    pub(super) fn render(&mut self, text: &str, depth: usize) -> String {
        let number = |text: &str| text.parse::<i32>().expect("placeholders hold numbers");
        (text.split('@').enumerate())
            .map(
                |(position, piece)| match (position % 2, piece.split_once(',')) {
                    (0, _) => piece.to_owned(),
                    (_, Some((start, end))) => self.index(number(start)..number(end), depth),
                    (_, None) => self.rng.i32(0..number(piece)).to_string(),
                },
            )
            .collect()
    }

    pub(super) fn index(&mut self, range: Range<i32>, depth: usize) -> String {
        let count = range.len();
        if count == 1 || depth == 0 || self.at_program_scope || self.chance(35) {
            return self.rng.i32(range).to_string();
        }
        let word = self.word(depth - 1);
        let reduced = if count.is_power_of_two() {
            format!("({word} & {})", count - 1)
        } else {
            format!("({word} % {count})")
        };
        match range.start {
            0 => format!(
                "{}{reduced}",
                self.pick(&["", "(int)", "(long)", "(size_t)"])
            ),
            start => {
                let sign = if start < 0 { '-' } else { '+' };
                format!(
                    "(({}){reduced} {sign} {})",
                    self.pick(&["int", "long"]),
                    start.abs()
                )
            }
        }
    }
}
