use device_overlay_math::{Complex32, Math};

use crate::devices::{Base, Single};
use crate::error::{Worst, same, ulps};
use crate::inputs::{LONG, QUICK, edge_pairs, float, float_near, samples};

pub fn arguments(count: usize) -> impl Iterator<Item = (f32, f32)> {
    edge_pairs().chain(samples(count, |rng| {
        let a = float(rng);
        (a, float_near(rng, a))
    }))
}

fn check(count: usize) {
    let mut worst = Worst::default();
    for (a, b) in arguments(count) {
        let got = Single::hypot(a, b);
        assert!(same(Single::complex_abs(Complex32::new(a, b)), got));
        if a.is_finite() && b.is_finite() {
            let exact = (f64::from(a).powi(2) + f64::from(b).powi(2)).sqrt();
            worst.note(ulps(got, exact), (a, b));
        } else {
            assert!(same(got, Base::hypot(a, b)), "hypot({a}, {b}) = {got}");
        }
    }
    worst.check("hypot", 0.51);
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
