use std::f32::consts::FRAC_PI_2;
use std::f64::consts::PI;
use std::thread;

use device_overlay_math::Math;

use crate::devices::{Base, Single};
use crate::error::{Worst, same, ulps};
use crate::inputs::{QUICK, edges, float, samples};

/// Functions that share the work of their reference.
pub struct Family<const N: usize> {
    /// Each result's name and its bound in ulp.
    results: [(&'static str, f64); N],
    pub table: fn(f32) -> [f32; N],
    base: fn(f32) -> [f32; N],
    /// The true results at `x` and at `-x`, for `x` not negative.
    exact: fn(f64) -> [[f64; N]; 2],
}

macro_rules! family {
    ($module:ident, $count:literal, $results:expr, |$x:ident| $call:expr, $exact:expr) => {
        pub mod $module {
            use super::*;

            fn call<D: Math>($x: f32) -> [f32; $count] {
                $call
            }

            pub const FAMILY: Family<$count> = Family {
                results: $results,
                table: call::<Single>,
                base: call::<Base>,
                exact: $exact,
            };

            #[test]
            fn samples_are_within_bounds() {
                FAMILY.check(FAMILY.measure(FAMILY.table, magnitudes()));
            }

            #[test]
            fn base_is_accurate_and_has_the_same_zeros_infinities_and_nans() {
                FAMILY.check_base();
            }

            #[test]
            #[ignore = "all 2^32 inputs"]
            fn all_inputs_are_within_bounds() {
                FAMILY.check(FAMILY.measure_all());
            }
        }
    };
}

family!(
    radians,
    5,
    [
        ("sin", 2.0),
        ("cos", 2.0),
        ("tan", 2.0),
        ("sincos.0", 2.0),
        ("sincos.1", 2.0)
    ],
    |x| {
        let (sin, cos) = D::sincos(x);
        [D::sin(x), D::cos(x), D::tan(x), sin, cos]
    },
    |x| both_signs(x.sin_cos(), |sin, cos| [sin, cos, sin / cos, sin, cos])
);
family!(
    degrees,
    3,
    [("sind", 2.0), ("cosd", 2.0), ("tand", 2.0)],
    |x| [D::sind(x), D::cosd(x), D::tand(x)],
    |x| both_signs(sin_cos::<360>(x), |sin, cos| [sin, cos, sin / cos])
);
family!(
    half_turns,
    6,
    [
        ("sinpi", 1.0),
        ("cospi", 1.0),
        ("sincospi.0", 1.0),
        ("sincospi.1", 1.0),
        ("cispi.im", 1.0),
        ("cispi.re", 1.0)
    ],
    |x| {
        let ((sin, cos), cis) = (D::sincospi(x), D::cispi(x));
        [D::sinpi(x), D::cospi(x), sin, cos, cis.im, cis.re]
    },
    |x| both_signs(sin_cos::<2>(x), |sin, cos| [sin, cos, sin, cos, sin, cos])
);
family!(
    asin,
    1,
    [("asin", 2.0)],
    |x| [D::asin(x)],
    |x| odd(x.asin())
);
family!(
    cbrt,
    1,
    [("cbrt", 2.0)],
    |x| [D::cbrt(x)],
    |x| odd(x.cbrt())
);
family!(exp2, 1, [("exp2", 2.0)], |x| [D::exp2(x)], |x| growth(
    x,
    f64::exp2
));
family!(
    not_overridden,
    5,
    [
        ("acos", 1.0),
        ("atan", 1.0),
        ("exp", 1.0),
        ("ln", 1.0),
        ("sqrt", 0.5)
    ],
    |x| [D::acos(x), D::atan(x), D::exp(x), D::ln(x), D::sqrt(x)],
    |x| {
        let (acos, atan, ln, [[exp], [inverse_exp]]) =
            (x.acos(), x.atan(), x.ln(), growth(x, f64::exp));
        let ln_of_negated = if x == 0.0 { ln } else { f64::NAN };
        [
            [acos, atan, exp, ln, x.sqrt()],
            [PI - acos, -atan, inverse_exp, ln_of_negated, (-x).sqrt()],
        ]
    }
);

fn odd(y: f64) -> [[f64; 1]; 2] {
    [[y], [-y]]
}

/// An exponential, cut off where `f32` has long overflowed, since `f64` is slow to do so.
fn growth(x: f64, exponential: fn(f64) -> f64) -> [[f64; 1]; 2] {
    let y = exponential(if x > 500.0 && x.is_finite() { 500.0 } else { x });
    [[y], [1.0 / y]]
}

fn both_signs<const N: usize>(
    (sin, cos): (f64, f64),
    results: fn(f64, f64) -> [f64; N],
) -> [[f64; N]; 2] {
    [results(sin, cos), results(-sin, cos)]
}

/// Folds the angle into the first quadrant by reflections, which are exact. Zeros are positive.
fn sin_cos<const TURN: u128>(x: f64) -> (f64, f64) {
    let turn = TURN as f64;
    let x = if x > 1e8 && x.is_finite() {
        (x as u128 % TURN) as f64
    } else {
        x % turn
    };
    let (x, sin_sign) = if x > turn / 2.0 {
        (turn - x, -1.0)
    } else {
        (x, 1.0)
    };
    let (x, cos_sign) = if x > turn / 4.0 {
        (turn / 2.0 - x, -1.0)
    } else {
        (x, 1.0)
    };
    let sin = |x: f64| (x * (2.0 * PI / turn)).sin();
    (sin_sign * sin(x), cos_sign * sin(turn / 4.0 - x))
}

/// Samples, and the neighbourhoods of each place where a result is exact or a method changes.
pub fn magnitudes() -> impl Iterator<Item = f32> {
    let multiples =
        (0..400).flat_map(|n| [0.25, 45.0, FRAC_PI_2 / 2.0].map(|step| n as f32 * step));
    let powers = (-149..128).map(|exponent| 2f64.powi(exponent) as f32);
    // Among the floats that come closest to a multiple of π/2.
    let near_zeros = [252.898_21, 52_516.434, 2.199_938_5e10, 7.729_179e28];
    let special = multiples.chain(powers).chain(near_zeros).chain(edges());
    let around = special.flat_map(|x| [x.next_down(), x, x.next_up()]);
    around.chain(samples(QUICK, float)).map(f32::abs)
}

impl<const N: usize> Family<N> {
    /// Measures at both signs of each magnitude. Only the reference relies on symmetry.
    pub fn measure(
        &self,
        call: impl Fn(f32) -> [f32; N],
        magnitudes: impl Iterator<Item = f32>,
    ) -> [Worst<f32>; N] {
        let mut worst = [Worst::default(); N];
        for magnitude in magnitudes {
            let exact = (self.exact)(magnitude.into());
            for (x, exact) in [(magnitude, exact[0]), (-magnitude, exact[1])] {
                let got = call(x);
                for i in 0..N {
                    worst[i].note(ulps(got[i], exact[i]), x);
                }
            }
        }
        worst
    }

    fn measure_all(&self) -> [Worst<f32>; N] {
        let threads = thread::available_parallelism().unwrap().get();
        let share = |first| (first..1 << 31).step_by(threads).map(f32::from_bits);
        let mut worst = [Worst::default(); N];
        thread::scope(|scope| {
            let spawn = |first| scope.spawn(move || self.measure(self.table, share(first)));
            for thread in (0..threads as u32).map(spawn).collect::<Vec<_>>() {
                for (all, one) in worst.iter_mut().zip(thread.join().unwrap()) {
                    all.note(one.error, one.at);
                }
            }
        });
        worst
    }

    pub fn check(&self, worst: [Worst<f32>; N]) {
        for (worst, (name, bound)) in worst.iter().zip(self.results) {
            worst.check(name, bound);
        }
    }

    fn check_base(&self) {
        for (worst, (name, _)) in self
            .measure(self.base, magnitudes())
            .iter()
            .zip(self.results)
        {
            worst.check(name, 1.0);
        }
        for x in magnitudes().flat_map(|x| [x, -x]) {
            let (table, base) = ((self.table)(x), (self.base)(x));
            for (i, (name, _)) in self.results.iter().enumerate() {
                let special = !x.is_finite() || base[i] == 0.0 || !base[i].is_finite();
                assert!(
                    !special || same(table[i], base[i]),
                    "{name}({x:e}) = {:e}, not {:e}",
                    table[i],
                    base[i]
                );
            }
        }
    }
}

#[test]
fn degrees_are_exact_at_multiples_of_90() {
    let infinity = f32::INFINITY;
    let by_quadrant = [
        [0.0, 1.0, 0.0],
        [1.0, 0.0, infinity],
        [0.0, -1.0, -0.0],
        [-1.0, 0.0, -infinity],
    ];
    let small = samples(QUICK, |rng| rng.u128(..372_000));
    for n in (0..8).chain(small).chain((0..120).map(|shift| 3 << shift)) {
        let (x, [sin, cos, tan]) = ((n * 90) as f32, by_quadrant[(n % 4) as usize]);
        for (x, expected) in [(x, [sin, cos, tan]), (-x, [-sin, cos, -tan])] {
            let got = (degrees::FAMILY.table)(x);
            assert_eq!(got.map(f32::to_bits), expected.map(f32::to_bits), "at {x}");
        }
    }
}

#[test]
fn cubes_and_powers_of_two_are_exact() {
    for n in -256..=256 {
        assert_eq!(Single::cbrt((n * n * n) as f32), n as f32);
    }
    for n in -149..128 {
        assert_eq!(Single::exp2(n as f32), 2f64.powi(n) as f32);
    }
}
