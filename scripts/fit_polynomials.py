#!/usr/bin/env python3
"""Writes compiler/builtins/maths/coefficients.h to standard output. Needs mpmath.

Each approximation is a minimax fit by the Remez exchange. Its coefficients are rounded one at a time,
lowest first, and the rest are fitted again to make up for each rounding.
"""

import struct
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from mpmath import mp

mp.prec = 256
Number = Any
Function = Callable[[Number], Number]
GRID_POINTS = 600
NEAR_ZERO = mp.mpf(2) ** -40


@dataclass
class Fit:
    """`function` as a polynomial of `terms` terms, or as that over 1 + x * (one of `divisor_terms`).

    `weight` turns an error in the function into the relative error of what the built-in computes from it.
    Without one, the function's own relative error counts.
    """

    name: str
    formula: str
    function: Function
    interval: tuple[Number, Number]
    terms: int
    weight: Function | None = None
    divisor_terms: int = 0
    passes_through: tuple[Number, Number] | None = None


@dataclass
class Sample:
    x: Number
    value: Number
    weight: Number


def rounded(value: Number, bits: int) -> Number:
    with mp.workprec(bits):
        return +value


def literal(value: Number) -> str:
    mantissa, exponent = float(value).hex().split("p")
    return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}"


def samples(fit: Fit) -> list[Sample]:
    low, high = fit.interval
    result = []
    for i in range(GRID_POINTS + 1):
        x = low + (high - low) * (1 - mp.cospi(mp.mpf(i) / GRID_POINTS)) / 2
        x = x if abs(x) > NEAR_ZERO else NEAR_ZERO
        value = fit.function(x)
        result.append(Sample(x, value, abs(fit.weight(x) if fit.weight else 1 / value)))
    return result


def divisor(fit: Fit, coefficients: list[Number], x: Number) -> Number:
    return mp.polyval([*reversed(coefficients[fit.terms :]), 1], x)


def errors(fit: Fit, coefficients: list[Number], grid: list[Sample]) -> list[Number]:
    dividend = coefficients[fit.terms - 1 :: -1]
    return [(mp.polyval(dividend, s.x) / divisor(fit, coefficients, s.x) - s.value) * s.weight for s in grid]


def extremes(error: list[Number], count: int) -> list[int]:
    """Returns the indices of up to `count` peaks of alternating sign."""
    peaks = [0]
    for i, value in enumerate(error):
        if (value > 0) != (error[peaks[-1]] > 0):
            peaks.append(i)
        elif abs(value) > abs(error[peaks[-1]]):
            peaks[-1] = i
    while len(peaks) > count:
        peaks.pop(0 if abs(error[peaks[0]]) < abs(error[peaks[-1]]) else -1)
    return peaks


def level(
    fit: Fit, fixed: list[Number], previous: list[Number], points: list[Sample], flip: bool
) -> list[Number]:
    """Returns coefficients whose errors at `points` are equal and alternate, except across zero if `flip`."""
    rows, sides = [], []
    for i, s in enumerate(points):
        row = [s.x**k for k in range(fit.terms)]
        row += [-s.value * s.x ** (k + 1) for k in range(fit.divisor_terms)]
        sign = (-1) ** i * (mp.sign(s.x) if flip else 1)
        rows.append([*row[len(fixed) :], sign * divisor(fit, previous, s.x) / s.weight])
        sides.append(s.value - mp.fdot(row[: len(fixed)], fixed))
    return fixed + list(mp.lu_solve(rows, sides))[:-1]


def remez(fit: Fit, fixed: list[Number], start: list[Number], grid: list[Sample]) -> list[Number]:
    """Improves on `start` in the coefficients that follow `fixed`."""
    count = len(start) - len(fixed) + 1
    flip = len(fixed) % 2 == 1
    peaks = [int(GRID_POINTS * (i + 0.6) / (count + 0.1)) for i in range(count)]
    best = current = fixed + start[len(fixed) :]
    least = max(map(abs, errors(fit, best, grid)))
    for _ in range(12 if fit.divisor_terms else 5):
        current = level(fit, fixed, current, [grid[i] for i in peaks], flip)
        error = errors(fit, current, grid)
        if max(map(abs, error)) < least:
            best, least = current, max(map(abs, error))
        found = extremes([e * mp.sign(s.x) if flip else e for e, s in zip(error, grid, strict=True)], count)
        peaks = found if len(found) == count else peaks
    return best


def define(name: str, values: list[str]) -> str:
    return " \\\n    ".join(textwrap.wrap(f"#define {name} " + ", ".join(values), 104))


def approximate(fit: Fit, bits: int) -> str:
    grid = samples(fit)
    coefficients = remez(fit, [], [mp.zero] * (fit.terms + fit.divisor_terms), grid)
    for count in range(1, min(fit.terms, 4)):
        coefficients = remez(fit, [rounded(c, bits) for c in coefficients[:count]], coefficients, grid)
    coefficients = [rounded(c, bits) for c in coefficients]
    if fit.passes_through:
        x, value = fit.passes_through
        shortfall = value - mp.polyval(coefficients[::-1], x)
        coefficients[-1] = rounded(coefficients[-1] + shortfall / x ** (fit.terms - 1), bits)
    bound = mp.ceil(10 * mp.log(max(map(abs, errors(fit, coefficients, grid))), 2)) / 10
    low, high = map(float, fit.interval)
    lines = [
        f"/* {fit.formula} on [{low:.4g}, {high:.4g}]; error below 2^{float(bound)} */",
        define(fit.name, [literal(c) for c in coefficients[: fit.terms]]),
    ]
    if fit.divisor_terms:
        lines.append(define(f"{fit.name}_DIVISOR", ["1", *map(literal, coefficients[fit.terms :])]))
    return "\n".join(lines)


def exponential(name: str, base: Number, reach: Number, terms: int) -> Fit:
    def function(x: Number) -> Number:
        return (base**x - 1) / x

    formula = f"({float(base):.4g}^x - 1) / x"
    return Fit(name, formula, function, (-reach, reach), terms, lambda x: x / base**x)


def odd_tail(name: str, formula: str, function: Function, reach: Number, terms: int) -> Fit:
    """Fits P in function(r) = r + r^3 * P(r^2)."""
    return Fit(
        name,
        f"({formula}(r) - r) / r^3 in x = r^2",
        lambda x: (function(mp.sqrt(x)) / mp.sqrt(x) - 1) / x,
        (0, reach**2),
        terms,
        lambda x: x * mp.sqrt(x) / function(mp.sqrt(x)),
    )


def even_tail(name: str, formula: str, function: Function, reach: Number, terms: int) -> Fit:
    """Fits P in function(r) = 1 + r^2 * P(r^2)."""
    return Fit(
        name,
        f"({formula}(r) - 1) / r^2 in x = r^2",
        lambda x: (function(mp.sqrt(x)) - 1) / x,
        (0, reach**2),
        terms,
        lambda x: x / function(mp.sqrt(x)),
    )


def exponential_fits(is_float: bool) -> Iterator[Fit]:
    half = mp.mpf("0.5001")
    terms = 6 if is_float else 11
    reach = half * mp.ln2
    yield exponential("EXP_SERIES", mp.e, reach, terms)
    yield exponential("EXP2_SERIES", mp.mpf(2), half, terms)
    yield exponential("EXP10_SERIES", mp.mpf(10), half * mp.log10(2), terms)
    yield Fit(
        "EXPM1_SERIES",
        "(e^x - 1 - x) / x^2",
        lambda x: (mp.expm1(x) - x) / x**2,
        (-reach, reach),
        5 if is_float else 10,
        lambda x: x**2 / mp.expm1(x),
    )
    yield odd_tail("SINH_SERIES", "sinh", mp.sinh, reach, 2 if is_float else 5)
    yield even_tail("COSH_SERIES", "cosh", mp.cosh, reach, 3 if is_float else 5)
    if is_float:
        yield exponential("ROUGH_EXP2_SERIES", mp.mpf(2), half, 5)
        yield odd_tail("TANH_SERIES", "tanh", mp.tanh, mp.mpf("0.5625"), 4)


def logarithm_fits(is_float: bool) -> Iterator[Fit]:
    mantissas = (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)
    reach = 3 - 2 * mp.sqrt(2)
    atanh = odd_tail("LOG_SERIES", "atanh", mp.atanh, reach, 7)
    yield Fit("CBRT_SERIES", "(1 + x)^(-1/3)", lambda x: 1 / mp.cbrt(1 + x), mantissas, 5)
    if is_float:
        yield Fit(
            "LOG_SERIES",
            "(log(1 + x) - x) / x^2",
            lambda x: (mp.log1p(x) - x) / x**2,
            mantissas,
            8,
            lambda x: x**2 / mp.log1p(x),
        )
        yield Fit("ROUGH_LOG2_SERIES", "log2(1 + x) / x", lambda x: mp.log1p(x) / mp.ln2 / x, mantissas, 8)
    else:
        yield atanh
    yield Fit(
        "POW_SERIES",
        "(atanh(r) - r) / r^3 * 2 / log(2) in x = r^2",
        lambda x: atanh.function(x) * 2 / mp.ln2,
        atanh.interval,
        3 if is_float else 8,
        lambda x: x * mp.ln2 / 2,
    )


def angle_fits(is_float: bool) -> Iterator[Fit]:
    # A rounded quotient leaves the reduced argument a little outside its interval.
    quarter = mp.pi / 2 * mp.mpf("1.005" if is_float else "1.0002")
    wide = odd_tail("WIDE_SIN_SERIES", "sin", mp.sin, quarter, 4 if is_float else 8)
    if is_float:
        # With its peak just this low, the sine is 1 at pi / 2 and rounds to more than 1 nowhere.
        peak = 1 - mp.ldexp(0.1, -24)
        wide.passes_through = (mp.pi**2 / 4, (peak * 2 / mp.pi - 1) * 4 / mp.pi**2)
    yield wide
    yield odd_tail("SIN_SERIES", "sin", mp.sin, quarter / 2, 3 if is_float else 6)
    yield even_tail("COS_SERIES", "cos", mp.cos, quarter / 2, 4 if is_float else 6)
    yield odd_tail("ASIN_SERIES", "asin", mp.asin, mp.mpf(0.5625 if is_float else 0.5), 5 if is_float else 12)
    yield odd_tail("ATAN_SERIES", "atan", mp.atan, mp.one, 8 if is_float else 19)


def special_fits(is_float: bool) -> Iterator[Fit]:
    if is_float:
        yield Fit(
            "ERF_SERIES",
            "erf(r) / r in x = r^2",
            lambda x: mp.erf(mp.sqrt(x)) / mp.sqrt(x),
            (0, mp.mpf(16)),
            6,
            divisor_terms=5,
        )
    else:
        yield Fit(
            "ERF_SERIES",
            "log(erfc(x)) / x",
            lambda x: mp.log(mp.erfc(x)) / x,
            (0, mp.mpf(6)),
            8,
            lambda x: x * mp.erfc(x) / mp.erf(x),
            divisor_terms=7,
        )
    yield Fit(
        "ERFC_SERIES",
        "erfc(x) * e^(x^2)",
        lambda x: mp.erfc(x) * mp.exp(x * x),
        (0, mp.mpf(10.5 if is_float else 27.5)),
        5 if is_float else 10,
        divisor_terms=5 if is_float else 10,
    )
    yield Fit(
        "GAMMA_SERIES",
        "(1 / gamma(1 + x) - 1) / x",
        lambda x: (mp.rgamma(1 + x) - 1) / x,
        (-mp.one / 2, mp.one / 2),
        8 if is_float else 15,
    )
    yield Fit(
        "STIRLING_SERIES",
        "gamma(r) * e^r / r^(r - 1/2) in x = 1 / r",
        lambda x: mp.exp(mp.loggamma(1 / x) + 1 / x + (1 / x - 0.5) * mp.log(x)),
        (0, mp.one / (14 if is_float else 24)),
        4 if is_float else 7,
    )


def constants(bits: int) -> Iterator[str]:
    yield "/* Sums of positive parts, so that an infinity or a zero keeps its sign in a product. */"
    for name, value, parts in [
        ("PI", mp.pi, 3),
        ("LN2", mp.ln2, 2),
        ("LOG2_E", 1 / mp.ln2, 2),
        ("LOG2_10", mp.log(10, 2), 2),
        ("LOG10_2", mp.log10(2), 2),
    ]:
        rest = +value
        for index in range(parts):
            part = mp.fadd(rest, 0, prec=bits, rounding="n" if index == parts - 1 else "d")
            yield f"#define {name}_{index + 1} {literal(part)}"
            rest -= part


def two_over_pi(words: int) -> str:
    with mp.workprec(64 * words + 64):
        digits = int(mp.ldexp(2 / mp.pi, 64 * (words - 1)))
    values = [f"0x{(digits >> (64 * i)) % 2**64:016x}UL" for i in reversed(range(words))]
    return "/* The bits of 2 / pi, from 64 before the point. */\n" + define("TWO_OVER_PI_BITS", values)


def two_over_pi_parts(name: str, skipped_bits: int) -> str:
    """Splits 2 / pi into three doubles, as bits. The first has an exact product with any float."""
    rest = mp.ldexp(mp.frac(mp.ldexp(2 / mp.pi, skipped_bits)), -skipped_bits)
    parts = []
    for bits in [29, 53, 53]:
        parts.append(rounded(rest, bits))
        rest -= parts[-1]
    return define(name, [f"0x{struct.pack('>d', part).hex()}UL" for part in parts])


def main() -> None:
    print("/* Written by scripts/fit_polynomials.py. Coefficients go from the lowest power up. Errors are")
    print(" * relative to what the series serves, for these rounded coefficients in exact arithmetic. */")
    print("#pragma once\n\n/* clang-format off */")
    for is_float, bits in [(True, 24), (False, 53)]:
        print("#if IS_FLOAT" if is_float else "#else")
        print("\n".join(constants(bits)))
        print(two_over_pi(5 if is_float else 20))
        if is_float:
            print("/* 2 / pi as three doubles, and without the bits that give whole turns from 2^74 on. */")
            print(two_over_pi_parts("TWO_OVER_PI_PARTS", 0))
            print(two_over_pi_parts("TWO_OVER_PI_FAR_PARTS", 74 - 25))
        for family in [exponential_fits, logarithm_fits, angle_fits, special_fits]:
            for fit in family(is_float):
                print(approximate(fit, bits), flush=True)
    print("#endif\n/* clang-format on */")


if __name__ == "__main__":
    main()
