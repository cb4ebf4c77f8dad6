use device_overlay_math::Math;

use crate::devices::{Base, Single};
use crate::error::{Worst, same, ulps};
use crate::inputs::{LONG, QUICK, edges, float, nudged, samples};

pub fn arguments(count: usize) -> impl Iterator<Item = (f32, i32)> {
    let exponents = [
        0,
        1,
        2,
        3,
        64,
        65,
        127,
        149,
        150,
        (1 << 24) + 1,
        i32::MAX - 1,
        i32::MAX,
    ];
    let exponents = exponents
        .into_iter()
        .flat_map(|n| [n, -n])
        .chain([i32::MIN]);
    let special = exponents.flat_map(|n| edges().map(move |x| (x, n)));
    special.chain(samples(count, |rng| {
        let n = rng.i32(..)
            >> if rng.bool() {
                rng.u32(..32)
            } else {
                rng.u32(22..32)
            };
        // Most random pairs would overflow or underflow, so aim at a result in range.
        let aimed = ((rng.f64() * 282.0 - 152.0) / f64::from(n)).exp2() as f32;
        match rng.u8(..8) {
            0 => (float(rng), n),
            1..4 => (-aimed, n),
            _ => (nudged(rng, aimed), n),
        }
    }))
}

fn check(count: usize) {
    let mut worst = Worst::default();
    for (x, n) in arguments(count) {
        // For a signalling NaN to the power 0, `powf` may give NaN.
        let exact = if n == 0 {
            1.0
        } else {
            f64::from(x).powf(n.into())
        };
        worst.note(ulps(Single::powi(x, n), exact), (x, n));
    }
    worst.check("powi", 1.3);
}

#[test]
fn samples_are_within_bounds() {
    check(QUICK);
}

#[test]
#[ignore = "2^28 samples"]
fn many_samples_are_within_bounds() {
    check(LONG);
}

#[test]
fn zeros_infinities_and_nans_are_the_bases() {
    for (x, n) in arguments(QUICK) {
        let (got, base) = (Single::powi(x, n), Base::powi(x, n));
        if base == 0.0 || !base.is_finite() || !x.is_finite() {
            assert!(same(got, base), "powi({x:e}, {n}) = {got:e}, not {base:e}");
        }
    }
}

#[test]
fn results_that_fit_are_exact() {
    for n in -149..128 {
        assert_eq!(Single::powi(2.0, n), 2f64.powi(n) as f32);
    }
    for n in 0..=15 {
        assert_eq!(Single::powi(-3.0, n), (-3i32).pow(n as u32) as f32);
    }
    assert_eq!(Single::powi(-1.0, i32::MIN), 1.0);
    assert_eq!(Single::powi(-1.0, i32::MAX), -1.0);
}
