use std::fmt::Debug;

/// Equal to the bit, but for NaN's sign and payload.
pub fn same(a: f32, b: f32) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

/// The error in units of the last place of `exact`. It is infinite if the sign is wrong, or if
/// `exact` is a zero, an infinity or NaN and `got` is not the same.
#[inline]
pub fn ulps(got: f32, exact: f64) -> f64 {
    if exact == 0.0 || !exact.is_finite() {
        return if same(got, exact as f32) {
            0.0
        } else {
            f64::INFINITY
        };
    }
    if got.is_nan() || got.is_sign_negative() != exact.is_sign_negative() {
        return f64::INFINITY;
    }
    let exponent = ((exact.abs().to_bits() >> 52) as i64 - 1023).clamp(-126, 127);
    let per_ulp = f64::from_bits(((1023 + 23 - exponent) as u64) << 52);
    (saturated(got.into()) - saturated(exact)).abs() * per_ulp
}

/// Counts an infinity as 2^128, the value that would follow `f32::MAX`.
#[inline]
pub fn saturated(x: f64) -> f64 {
    const LIMIT: f64 = f64::from_bits((1023 + 128) << 52);
    x.clamp(-LIMIT, LIMIT)
}

/// The largest error seen, and its arguments.
#[derive(Clone, Copy, Default)]
pub struct Worst<A> {
    pub error: f64,
    pub at: A,
}

impl<A: Debug> Worst<A> {
    #[inline]
    pub fn note(&mut self, error: f64, at: A) {
        assert!(!error.is_nan(), "no error could be measured at {at:?}");
        if error > self.error {
            *self = Self { error, at };
        }
    }

    #[track_caller]
    pub fn check(&self, name: &str, bound: f64) {
        let Self { error, at } = self;
        println!("{name:<14}{error:.6} at {at:?}");
        assert!(*error <= bound, "{name} is off by {error} at {at:?}");
    }
}

#[test]
fn ulps_measures_known_errors() {
    assert_eq!(ulps(1.0f32.next_up(), 1.0), 1.0);
    assert_eq!(ulps(1.0, 1.0f32.next_down().into()), 1.0);
    assert_eq!(ulps(0.0, f64::from(f32::from_bits(1)) / 2.0), 0.5);
    assert_eq!(ulps(f32::INFINITY, f32::MAX.into()), 1.0);
    assert_eq!(ulps(f32::INFINITY, 1e300), 0.0);
    for (got, exact) in [
        (0.0, -0.0),
        (0.0, -1e-300),
        (f32::NAN, 1.0),
        (1.0, f64::NAN),
    ] {
        assert_eq!(ulps(got, exact), f64::INFINITY);
    }
}
