#!/usr/bin/env python3
"""Prints src/float64_free/constants.rs. Needs numpy and mpmath.

Each polynomial is a weighted minimax fit, found by Lawson's iteration on a Chebyshev grid. Its
coefficients are rounded to f32 one at a time, lowest first, and the others are fitted again so
that they make up for the rounding.
"""

from collections.abc import Callable

import mpmath as mp
import numpy as np
from numpy.typing import NDArray

Function = Callable[[mp.mpf], mp.mpf]
Array = NDArray[np.float64]

mp.mp.prec = 400


def lawson(basis: Array, target: Array) -> Array:
    """The coefficients that minimise the largest entry of |basis @ coefficients - target|."""
    weights = np.ones(len(target))
    for _ in range(300):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(basis * root[:, None], target * root, rcond=None)[0]
        weights *= np.abs(basis @ solution - target)
        weights /= weights.sum()
    return solution


def literal(value: mp.mpf) -> str:
    return np.format_float_scientific(np.float32(value), exp_digits=1, trim="-").replace("+", "")


def single(value: mp.mpf) -> mp.mpf:
    return mp.mpf(float(np.float32(value)))


def polynomial(
    name: str, doc: str, terms: int, domain: tuple[float, float], exact: Function, weight: Function
) -> None:
    """`weight` turns an error in the polynomial into a relative error in the function served."""
    low, high = domain
    grid = [low + (high - low) * (1 - mp.cospi((i + 0.5) / 600)) / 2 for i in range(600)]
    basis = np.array([[float(weight(t) * t**k) for k in range(terms)] for t in grid])
    rest = np.array([float(weight(t) * exact(t)) for t in grid])
    coefficients: list[str] = []
    for k in range(terms):
        coefficient = single(lawson(basis[:, k:], rest)[0])
        rest -= basis[:, k] * float(coefficient)
        coefficients.append(literal(coefficient))
    print(f"\n/// {doc}\n/// Relative error of the function: 2^{np.log2(np.abs(rest).max()):.1f}.")
    print(f"pub const {name}: [f32; {terms}] = [{', '.join(coefficients)}];")


def parts(value: mp.mpf, count: int) -> list[str]:
    """`value` as a sum of f32s, largest first."""
    return [literal(value), *parts(value - single(value), count - 1)] if count else []


def pair(name: str, doc: str, value: mp.mpf) -> None:
    print(f"\n/// {doc}\npub const {name}: Pair = Pair::new({', '.join(parts(value, 2))});")


def main() -> None:
    print("//! Written by `tools/fit.py | rustfmt`. Coefficients are listed lowest power first.")
    print("#![allow(clippy::approx_constant)]\n\nuse super::pair::Pair;")

    pair("PI", "π.", mp.pi)
    pair("DEGREE", "π/180.", mp.pi / 180)
    print("\n/// π/2 as a sum.")
    print(f"pub const HALF_PI: [f32; 3] = [{', '.join(parts(mp.pi / 2, 3))}];")
    words = [int(2 / mp.pi * 2 ** (32 * i)) % 2**32 for i in range(8)]
    print("\n/// 2/π in base 2^32, starting with its integer part.")
    print(f"pub const TWO_OVER_PI: [u32; 8] = [{', '.join(f'0x{w:09_x}' for w in words)}];")
    print("\n/// 1, 1/∛2 and 1/∛4.")
    roots = ", ".join(literal(1 / mp.cbrt(2**k)) for k in range(3))
    print(f"pub const INVERSE_CBRT_OF_POWERS: [f32; 3] = [{roots}];")
    log2_s = 2 / mp.ln2
    pair("LOG2_S", "2/ln 2, the coefficient of s in log2((1 + s)/(1 - s)).", log2_s)
    pair("LOG2_S3", "The coefficient of s³ in the same series.", log2_s / 3)

    def log2_over_s(z: mp.mpf) -> mp.mpf:
        return log2_s * mp.atanh(mp.sqrt(z)) / mp.sqrt(z)

    def asin_over_x(z: mp.mpf) -> mp.mpf:
        return mp.asin(mp.sqrt(z)) / mp.sqrt(z)

    polynomial(
        "LOG2",
        "The rest of that series is s⁵ P(s²), for |s| ≤ 0.172.",
        3,
        (0, 0.172**2),
        lambda z: (log2_over_s(z) - log2_s * (1 + z / 3)) / z**2,
        lambda z: z**2 / log2_over_s(z),
    )
    polynomial(
        "SIN",
        "sin x = x + x³ P(x²), for |x| ≤ 0.8.",
        3,
        (0, 0.64),
        lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.sinc(mp.sqrt(z)),
    )
    polynomial(
        "COS",
        "cos x = 1 - x²/2 + x⁴ P(x²), for |x| ≤ 0.8.",
        3,
        (0, 0.64),
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        lambda z: z**2 / mp.cos(mp.sqrt(z)),
    )
    polynomial(
        "ASIN",
        "asin x = x + x³ P(x²), for |x| ≤ 1/2.",
        6,
        (0, 0.25),
        lambda z: (asin_over_x(z) - 1) / z,
        lambda z: z / asin_over_x(z),
    )
    polynomial(
        "EXP2",
        "2^x = 1 + x (`LN_2` + P(x)), for |x| ≤ 0.501.",
        6,
        (-0.501, 0.501),
        lambda x: (2**x - 1) / x - single(mp.ln2),
        lambda x: x / 2**x,
    )
    polynomial(
        "INVERSE_CBRT", "1/∛x = P(x), for 1 ≤ x ≤ 2.", 6, (1, 2), lambda x: 1 / mp.cbrt(x), mp.cbrt
    )


if __name__ == "__main__":
    main()
