use device_overlay_math::{Complex32, Math};
use num_complex::Complex64;

use crate::devices::{Base, Single};
use crate::error::{Worst, same, saturated, ulps};
use crate::inputs::{LONG, QUICK, edge_pairs, float, float_near, nudged, samples};

pub fn arguments(count: usize) -> impl Iterator<Item = (Complex32, Complex32)> {
    let edges = edge_pairs().map(|(re, im)| Complex32::new(re, im));
    let special = edges
        .clone()
        .flat_map(move |z| edges.clone().map(move |w| (z, w)));
    special.chain(samples(count, |rng| {
        let (a, c) = (float(rng), float(rng));
        let (b, d) = (float_near(rng, a), float_near(rng, c));
        let cancelling = (f64::from(a) * f64::from(d) / f64::from(c)) as f32;
        let b = if rng.u8(..4) == 0 {
            nudged(rng, cancelling)
        } else {
            b
        };
        (Complex32::new(a, b), Complex32::new(c, d))
    }))
}

#[derive(Default)]
struct Errors {
    normwise: Worst<(Complex32, Complex32)>,
    of_a_part: Worst<(Complex32, Complex32)>,
}

impl Errors {
    fn note(
        &mut self,
        got: Complex32,
        base: Complex32,
        exact: Complex64,
        at: (Complex32, Complex32),
    ) {
        for (got, base, exact) in [(got.re, base.re, exact.re), (got.im, base.im, exact.im)] {
            let special = exact == 0.0 || !exact.is_finite();
            assert!(!special || same(got, base), "{got}, not {base}, at {at:?}");
            self.of_a_part.note(ulps(got, exact), at);
        }
        if exact.is_finite() {
            let saturate = |z: Complex64| Complex64::new(saturated(z.re), saturated(z.im));
            let error = (saturate(widen(got)) - saturate(exact)).norm_sqr().sqrt();
            // Below the normal range, no `f32` is within a relative bound.
            let norm = exact.norm_sqr().sqrt().max(f32::MIN_POSITIVE.into());
            self.normwise
                .note(error / norm / f64::from(f32::EPSILON), at);
        }
    }

    fn check(&self, name: &str) {
        self.normwise.check(name, 0.76);
        self.of_a_part.check("  each part", 0.51);
    }
}

/// Products of `f32`s are exact in `f64`, so the textbook formula is good to 50 bits in each part.
fn widen(z: Complex32) -> Complex64 {
    Complex64::new(z.re.into(), z.im.into())
}

fn check(count: usize) {
    let (mut div, mut inv) = (Errors::default(), Errors::default());
    for (z, w) in arguments(count) {
        div.note(
            Single::complex_div(z, w),
            Base::complex_div(z, w),
            widen(z) / widen(w),
            (z, w),
        );
        inv.note(
            Single::complex_inv(w),
            Base::complex_inv(w),
            widen(w).inv(),
            (1.0.into(), w),
        );
    }
    div.check("complex_div");
    inv.check("complex_inv");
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
fn a_small_part_survives_beside_a_large_one() {
    let z = Complex32::new(1e30, 1e-30);
    assert_eq!(Single::complex_div(z, 2.0.into()), z / 2.0);
}
