//! Computes in 32 bits what needs no more, as most of an OpenCL kernel's `size_t` arithmetic does.
//!
//! Beside each 64-bit integer, this builds its low word from the low words of its operands. Whatever
//! needs only that word then takes it, and the dead-code pass drops whichever of the two is unused.

use crate::Builder;
use crate::walk::{Operands, Walk, copy, each_function, plain_variables};
use foldhash::HashMap;
use spvc_ir::build::Editor;
use spvc_ir::{Instruction, Math, Op, Traits, Type, TypeId, Value};

pub(crate) fn run(editor: &mut Editor) {
    each_function(
        editor,
        |editor, it| {
            it.traits()
                .contains(Traits::INT64)
                .then(|| plain_variables(editor, it))
        },
        narrow,
    );
}

/// What is known of a 64-bit integer.
#[derive(Clone, Copy)]
struct Words {
    low: Value,
    /// Whether it is `low`, extended with zeros.
    fits_unsigned: bool,
    /// Whether it is `low`, extended with its sign.
    fits_signed: bool,
    /// Its high word, if `low` is 0. LLVM extends a sign by shifting up there and back.
    high: Option<Value>,
}

impl Words {
    fn low(low: Value) -> Self {
        Self {
            low,
            fits_unsigned: false,
            fits_signed: false,
            high: None,
        }
    }
}

fn is_long(editor: &Editor, ty: TypeId) -> bool {
    matches!(editor.types[ty], Type::Int { bits: 64, .. })
}

fn narrow(b: &mut Builder, walk: &mut Walk, plain: Vec<Option<TypeId>>) {
    let mut narrower = Narrower {
        known: vec![None; plain.len()],
    };
    // By variable: a second one, for its low word.
    let mut twins = HashMap::<usize, Value>::default();
    for (index, it) in walk.instructions() {
        let (operands, old) = (walk.enter(b, it), walk.old.operands(it));
        walk.values[index] = copy(b, it, &operands);
        let twin = walk
            .first_operand(it)
            .and_then(|it| twins.get(&it))
            .copied();
        match (it.op, twin) {
            (Op::Variable, _) if plain[index].is_some_and(|it| is_long(b, it)) => {
                twins.insert(index, b.undefined_variable(TypeId::U32));
            }
            (Op::Load, Some(twin)) => narrower.known[index] = Some(Words::low(b.load(twin))),
            (Op::Store, Some(twin)) => {
                let low = narrower.words(b, old[1], operands[1]).low;
                b.store(twin, low);
            }
            (Op::Math(math), _) => {
                if let Some(value) = narrower.math(b, (index, it), math, (old, &operands)) {
                    walk.values[index] = value;
                }
            }
            _ => {}
        }
    }
}

struct Narrower {
    /// By old instruction.
    known: Vec<Option<Words>>,
}

impl Narrower {
    fn words(&self, b: &mut Builder, old: Value, new: Value) -> Words {
        if let Some(bits) = b.known(new) {
            return Words {
                low: b.word(bits as u32),
                fits_unsigned: u32::try_from(bits).is_ok(),
                fits_signed: i32::try_from(bits as i64).is_ok(),
                high: (bits as u32 == 0).then(|| b.word((bits >> 32) as u32)),
            };
        }
        let known = old.as_instruction().and_then(|it| self.known[it]);
        known.unwrap_or_else(|| Words::low(b.cast(new, TypeId::U32)))
    }

    /// Records what is known of the result, and gives a cheaper way to it if there is one.
    fn math(
        &mut self,
        b: &mut Builder,
        (index, it): (usize, &Instruction),
        math: Math,
        (old, new): (&[Value], &[Value]),
    ) -> Option<Value> {
        let longs = old.iter().zip(new).filter(|it| is_long(b, b.ty(*it.1)));
        let longs: smallvec::SmallVec<[_; 2]> = longs.collect();
        let words: smallvec::SmallVec<[_; 2]> =
            longs.iter().map(|it| self.words(b, *it.0, *it.1)).collect();
        let from = b.ty(new[0]);
        match (math, &words[..]) {
            (Math::Cast, [])
                if is_long(b, it.ty) && b.types.is_int(from) && b.types.bits(from) <= 32 =>
            {
                let is_signed = b.types.is_signed(from);
                self.known[index] = Some(Words {
                    fits_unsigned: !is_signed,
                    fits_signed: is_signed || b.types.bits(from) < 32,
                    ..Words::low(b.cast(new[0], TypeId::U32))
                });
                None
            }
            (_, []) => None,
            (Math::Cast, [only]) if is_long(b, it.ty) => {
                self.known[index] = Some(*only);
                None
            }
            (Math::Cast, [only]) if b.types.is_int(it.ty) && b.types.bits(it.ty) <= 32 => {
                Some(b.cast(only.low, it.ty))
            }
            _ if let Some(value) = in_one_word(b, math, it.ty, new, &words) => {
                if is_long(b, it.ty) {
                    let is_signed = b.types.is_signed(b.ty(value));
                    let low = Words::low(b.cast(value, TypeId::U32));
                    self.known[index] = Some(Words {
                        fits_unsigned: !is_signed,
                        fits_signed: is_signed,
                        ..low
                    });
                }
                Some(b.cast(value, it.ty))
            }
            _ => {
                self.known[index] = is_long(b, it.ty).then(|| low_word(b, math, new, &words))?;
                None
            }
        }
    }
}

/// An operation that looks at all of its operands' bits, where those fit a word.
fn in_one_word(
    b: &mut Builder,
    math: Math,
    ty: TypeId,
    operands: &[Value],
    words: &[Words],
) -> Option<Value> {
    use Math::*;
    let is_signed = b.types.is_signed(b.ty(operands[0]));
    let word = match (
        words.iter().all(|it| it.fits_unsigned),
        words.iter().all(|it| it.fits_signed),
    ) {
        (true, _) => TypeId::U32,
        (_, true) if is_signed => TypeId::I32,
        // Extending the sign keeps the order of unsigned numbers too.
        (_, true) if matches!(math, Eq | Ne | Lt | Le | Gt | Ge) => TypeId::U32,
        _ => return None,
    };
    let mut lows: Operands = words.iter().map(|it| b.cast(it.low, word)).collect();
    let second = operands.get(1).and_then(|it| b.known(*it));
    match math {
        Eq | Ne | Lt | Le | Gt | Ge => return Some(b.compare(math, lows[0], lows[1])),
        Cast if b.types.is_float(ty) => return Some(b.cast(lows[0], ty)),
        Min | Max | Clamp => {}
        // The least `i32` over -1 does not fit.
        Div | Rem | DivUnchecked | RemUnchecked
            if word == TypeId::U32 || second.is_some_and(|it| it as i64 > 0) => {}
        ShrUnchecked if second? < 32 => lows.push(operands[1]),
        _ => return None,
    }
    Some(b.math(math, &lows))
}

/// The result of an operation whose low word follows from those of its operands.
fn low_word(b: &mut Builder, math: Math, operands: &[Value], words: &[Words]) -> Option<Words> {
    use Math::*;
    let mut lows: Operands = words.iter().map(|it| it.low).collect();
    let all = |test: fn(&Words) -> bool| words.iter().all(test);
    let (mut fits_unsigned, mut fits_signed, mut high) = (false, false, None);
    let amount = operands.get(1).and_then(|it| b.known(*it));
    match (math, words) {
        (Add | Sub, [x, y]) => high = x.high.zip(y.high).map(|(x, y)| b.math(math, &[x, y])),
        (Mul, [x, y]) => {
            let factors = x
                .high
                .map(|it| [it, y.low])
                .or(y.high.map(|it| [it, x.low]));
            high = factors.map(|it| b.math(Mul, &it));
        }
        (Neg | Not, _) => {}
        (And, _) => {
            (fits_unsigned, fits_signed) = (!all(|it| !it.fits_unsigned), all(|it| it.fits_signed))
        }
        (Or | Xor | Select, _) => {
            (fits_unsigned, fits_signed) = (all(|it| it.fits_unsigned), all(|it| it.fits_signed))
        }
        (ShlUnchecked, [x]) if amount? >= 32 => {
            let high = Some(b.math_by(Shl, x.low, amount? - 32));
            return Some(Words {
                high,
                ..Words::low(b.word(0))
            });
        }
        (ShlUnchecked, _) => lows.push(operands[1]),
        (ShrUnchecked, [x]) if amount? <= 32 => {
            let (is_whole, is_signed) = (amount? == 32, b.types.is_signed(b.ty(operands[0])));
            let low = Words::low(b.math_by(Shl, x.high?, 32 - amount?));
            return Some(Words {
                fits_unsigned: is_whole && !is_signed,
                fits_signed: is_whole && is_signed,
                ..low
            });
        }
        _ => return None,
    }
    let low = match math {
        Select => b.select(operands[0], lows[0], lows[1]),
        _ => b.math(math, &lows),
    };
    Some(Words {
        low,
        fits_unsigned,
        fits_signed,
        high,
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::after;
    use expect_test::expect;

    #[test]
    fn an_index_and_its_bound_need_no_64_bits() {
        let body = "let i = cast<u64>(global_id(0))
            var at = mul(i, 3)
            if lt(i, cast<u64>(n)) { at = add(at, div(i, 7)) }
            x[cast<u32>(at)] = cast<u32>(shr(cast<i64>(add(shl(at, 32), 0x1_0000_0000)), 30))";
        expect![[r#"
            kernel k(x: buffer<u32>, n: u32) workgroup(1) {
                let v0 = global_id(0)
                let v1 = mul(v0, 3)
                var at: u32 = v1
                if lt(v0, n) {
                    at = add(v1, div(v0, 7))
                }
                let v2 = &x.*
                let v3 = at
                v2[v3] = shl_unchecked(add(v3, 1), 2)
            }
        "#]]
        .assert_eq(&after(crate::finish, body));
    }

    #[test]
    fn a_sum_that_may_carry_is_compared_whole() {
        let body = "x[0] = cast<u32>(lt(add(cast<u64>(n), cast<u64>(x[1])), 9))";
        expect![[r#"
            kernel k(x: buffer<u32>, n: u32) workgroup(1) {
                let v0 = &x[0]
                let v1 = select(lt(add(cast<u64>(n), cast<u64>(x[1])), 9), u32(1), u32(0))
                v0.* = v1
            }
        "#]]
        .assert_eq(&after(crate::finish, body));
    }
}
