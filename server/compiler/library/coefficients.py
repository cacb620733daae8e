"""Writes src/kir/maths/coefficients.kir: every constant of the maths library that is not exact.

    python3 coefficients.py > src/kir/maths/coefficients.kir

It needs mpmath. Each polynomial is a weighted least-squares fit at Chebyshev nodes, which comes
close to the minimax one. Its coefficients are rounded one at a time, from the lowest power up, and
the others are fitted again to make up for each. It has the lowest degree that meets its goal.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import mpmath as mp

mp.mp.prec = 400
NODES = 160
Function = Callable[[mp.mpf], mp.mpf]


@dataclass(frozen=True)
class Format:
    suffix: str
    digits: int
    exponent_bits: int

    def nearest(self, x: mp.mpf) -> mp.mpf:
        with mp.workprec(self.digits):
            return +x


SINGLE, DOUBLE = Format("", 24, 8), Format("_double", 53, 11)


@dataclass(frozen=True)
class Series:
    name: str
    meaning: str
    low: float
    high: float
    function: Function
    # Turns an error of the polynomial into the relative error of the result that it serves.
    weight: Function
    # That error is below 2 to the minus this many bits more than the format has.
    extra_bits: int = 2


def literal(x: mp.mpf) -> str:
    significand, exponent = float(x).hex().split("p")
    return f"{significand.rstrip('0').rstrip('.')}p{int(exponent)}"


def fit(series: Series, form: Format) -> list[mp.mpf]:
    middle, radius = (series.high + series.low) / 2, (series.high - series.low) / 2
    nodes = [middle + radius * mp.cospi(mp.mpf(2 * i + 1) / (2 * NODES)) for i in range(NODES)]
    points = [(x, series.function(x), abs(series.weight(x))) for x in nodes]
    moments = [mp.fsum(w * w * x**k for x, _, w in points) for k in range(64)]
    targets = [mp.fsum(w * w * y * x**k for x, y, w in points) for k in range(32)]

    def completed(fixed: list[mp.mpf], count: int) -> list[mp.mpf]:
        free = range(len(fixed), count)
        gram = mp.matrix([[moments[i + j] for j in free] for i in free])
        rest = [targets[i] - mp.fdot(fixed, moments[i : i + len(fixed)]) for i in free]
        return fixed + list(mp.lu_solve(gram, rest))

    def error(coefficients: list[mp.mpf]) -> mp.mpf:
        return max(w * abs(mp.polyval(coefficients[::-1], x) - y) for x, y, w in points)

    goal = mp.ldexp(1, -form.digits - series.extra_bits)
    count = next(n for n in range(2, 32) if error(completed([], n)) < goal)
    rounded: list[mp.mpf] = []
    while len(rounded) < count:
        rounded.append(form.nearest(completed(rounded, count)[len(rounded)]))
    return rounded


def print_series(series: Series, form: Format) -> None:
    highest, *rest = map(literal, reversed(fit(series, form)))
    print(f"\n// {series.meaning}, for x from {series.low:g} to {series.high:g}.")
    print(f"fn {series.name}_series{form.suffix}(x: Real) -> Real {{\n  let sum: Real = {highest}")
    for coefficient in rest:
        print(f"  let sum = add(mul(sum, x), {coefficient})")
    print("  return sum\n}")


def of_root(function: Function) -> Function:
    return lambda square: function(mp.sqrt(square))


def odd_series(name: str, function: Function, high: float) -> Series:
    return Series(
        name,
        f"({name}(r) - r) / r^3, where x = r^2",
        0,
        high,
        of_root(lambda r: (function(r) - r) / r**3),
        of_root(lambda r: r**3 / function(r)),
    )


def scaled_erfc(t: mp.mpf) -> mp.mpf:
    r = 3 * (1 + t) / (1 - t)
    return mp.erfc(r) * mp.exp(r * r) * (r + 3)


def stirling(inverse: mp.mpf) -> mp.mpf:
    r = 1 / inverse
    return r * (mp.loggamma(r) - (r - 0.5) * mp.log(r) + r - mp.log(2 * mp.pi) / 2)


def all_series(form: Format) -> list[Series]:
    return [
        Series(
            "exp",
            "(e^x - 1 - x) / x^2",
            -0.35,
            0.35,
            lambda x: (mp.expm1(x) - x) / x**2,
            lambda x: x**2 / mp.expm1(x),
        ),
        Series(
            "tanh",
            "(tanh(r) - r) / r^3, where x = r^2",
            0,
            0.391,
            of_root(lambda r: (mp.tanh(r) - r) / r**3),
            lambda x: x,
        ),
        Series(
            "log",
            "(log(1 + x) - x + x^2 / 2) / x^3",
            -0.293,
            0.415,
            lambda x: (mp.log1p(x) - x + x**2 / 2) / x**3,
            lambda x: x**3 / mp.log1p(x),
        ),
        # A power multiplies this one's error by as much as the exponent's range.
        Series(
            "atanh",
            "(2 atanh(r) - 2 r - 2 r^3 / 3) / r^5, where x = r^2",
            0,
            0.0295,
            of_root(lambda r: 2 * (mp.atanh(r) - r - r**3 / 3) / r**5),
            lambda x: x * x / 2,
            form.exponent_bits + 1,
        ),
        Series(
            "inverse",
            "1 / (2 + x)",
            -0.293,
            0.415,
            lambda x: 1 / (2 + x),
            lambda x: 2 + x,
            9 - form.digits,
        ),
        odd_series("sin", mp.sin, 0.62),
        Series(
            "cos",
            "(cos(r) - 1 + r^2 / 2) / r^4, where x = r^2",
            0,
            0.62,
            of_root(lambda r: (mp.cos(r) - 1 + r * r / 2) / r**4),
            of_root(lambda r: r**4 / mp.cos(r)),
        ),
        odd_series("asin", mp.asin, 0.25),
        odd_series("atan", mp.atan, 1),
        Series(
            "erf",
            "erf(r) / r - 1, where x = r^2",
            0,
            1,
            of_root(lambda r: mp.erf(r) / r - 1),
            of_root(lambda r: r / mp.erf(r)),
        ),
        Series(
            "erfc",
            "erfc(r) e^(r^2) (r + 3), where x = (r - 3) / (r + 3)",
            -0.715,
            0.804 if form is DOUBLE else 0.556,
            scaled_erfc,
            lambda x: 1 / scaled_erfc(x),
            0,
        ),
        Series(
            "gamma",
            "(1 / gamma(1 + x) - 1) / x",
            -0.5,
            0.5,
            lambda x: (mp.rgamma(1 + x) - 1) / x,
            lambda x: x / (mp.rgamma(1 + x) - 1),
            0,
        ),
        Series(
            "stirling",
            "r times what Stirling's formula leaves of log(gamma(r)), where x = 1 / r^2",
            0,
            1 / 64,
            of_root(stirling),
            mp.sqrt,
        ),
    ]


def print_parts(name: str, value: mp.mpf, places: Callable[[Format], list[int]]) -> None:
    """Prints terms whose sum is the value. Each but the last has so many binary places."""
    terms: dict[Format, list[mp.mpf]] = {SINGLE: [], DOUBLE: []}
    for form, parts in terms.items():
        for count in places(form):
            parts.append(mp.ldexp(mp.nint(mp.ldexp(value - mp.fsum(parts), count)), -count))
        parts.append(form.nearest(value - mp.fsum(parts)))
    labels = ["HIGH", "LOW"] if len(terms[SINGLE]) == 2 else ["HIGH", "MIDDLE", "LOW"]
    for label, single, double in zip(labels, terms[SINGLE], terms[DOUBLE], strict=True):
        choice = f"select(IS_DOUBLE, {literal(double)}, {literal(single)})"
        print(f"const {name}_{label}: Real = {choice}")


def places_of_nearest(whole_digits: int, form: Format) -> list[int]:
    return [form.digits - whole_digits]


def print_bits_of_two_over_pi(form: Format, count: int) -> None:
    with mp.workprec(32 * count + 64):
        bits = int(mp.floor(mp.ldexp(2 / mp.pi, 32 * (count - 2))))
    words = [f"0x{bits >> 32 * i & 0xFFFF_FFFF:08x}," for i in reversed(range(count))]
    array = f"array<{count}, u32>"
    print(f"const TWO_OVER_PI_WORDS{form.suffix.upper()}: {array} = make<{array}>(")
    for start in range(0, count, 8):
        print(" ", *words[start : start + 8])
    print(")")


def main() -> None:
    print("// Written by coefficients.py.\n")
    for name, value in [
        ("PI", mp.pi),
        ("TWO_OVER_PI", 2 / mp.pi),
        ("TWO_OVER_ROOT_PI", 2 / mp.sqrt(mp.pi)),
        ("LOG_OF_ROOT_TWO_PI", mp.log(2 * mp.pi) / 2),
        ("ROOT_TWO", mp.sqrt(2)),
        ("LN_2", mp.log(2)),
    ]:
        print(f"const {name}: Real = {mp.nstr(value, 25)}")

    print("\n// In each of these, the first term is the nearest float.")
    for name, value in [
        ("PI", +mp.pi),
        ("LN_10", mp.log(10)),
        ("LOG2_E", 1 / mp.log(2)),
        ("LOG10_E", 1 / mp.log(10)),
        ("TWO_THIRDS", mp.mpf(2) / 3),
    ]:
        leading = int(mp.floor(mp.log(value, 2))) + 1
        print_parts(name, value, partial(places_of_nearest, leading))

    print("\n// In these, the first term times any exponent is exact.")
    for name, value in [("LN_2", mp.log(2)), ("LOG10_2", mp.log10(2))]:
        print_parts(name, value, lambda form: [form.digits - form.exponent_bits])

    print("\n// The first two terms, times a number with half of the digits, are exact.")
    print_parts("QUARTER_TURN", mp.pi / 2, lambda it: [11, 23] if it is SINGLE else [26, 53])

    print("\n// The binary places of pi / 4, and those of 2 / pi after 64 zeros.")
    print(f"const QUARTER_PI_PLACES: u192 = {int(mp.ldexp(mp.pi, 190)):#x}")
    print_bits_of_two_over_pi(SINGLE, 9)
    print_bits_of_two_over_pi(DOUBLE, 39)

    for single, double in zip(all_series(SINGLE), all_series(DOUBLE), strict=True):
        print_series(single, SINGLE)
        print_series(double, DOUBLE)


if __name__ == "__main__":
    main()
