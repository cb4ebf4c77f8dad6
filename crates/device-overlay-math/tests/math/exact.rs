//! Quotients and comparisons, which have no error.

use std::cmp::Ordering;

use device_overlay_math::{Math, f16};

use crate::devices::{Base, Single};
use crate::error::{same, ulps};
use crate::inputs::{LONG, QUICK, edge_pairs, edges, float, float_near, nudged, samples};

pub fn quotient_arguments(count: usize) -> impl Iterator<Item = (f32, f32)> {
    edge_pairs().chain(samples(count, |rng| {
        let y = float(rng);
        let nearly_a_multiple = y * (rng.i32(..) >> rng.u32(..32)) as f32;
        let x = if rng.bool() {
            nudged(rng, nearly_a_multiple)
        } else {
            float_near(rng, y)
        };
        (x, y)
    }))
}

pub fn quotients<D: Math>((x, y): (f32, f32)) -> [f32; 3] {
    [D::div_trunc(x, y), D::div_floor(x, y), D::div_ceil(x, y)]
}

fn check_quotients(count: usize) {
    for (x, y) in quotient_arguments(count) {
        let quotient = f64::from(x) / f64::from(y);
        let exact = [quotient.trunc(), quotient.floor(), quotient.ceil()];
        let (got, base) = (quotients::<Single>((x, y)), quotients::<Base>((x, y)));
        for i in 0..3 {
            let fits = f64::from(base[i]) == exact[i] || exact[i].is_nan();
            let right = if fits {
                same(got[i], base[i])
            } else {
                ulps(got[i], exact[i]) <= 0.75
            };
            assert!(right, "{x:e} / {y:e} gives {got:?}, not {base:?}");
        }
    }
}

#[test]
fn quotients_that_fit_equal_the_base() {
    check_quotients(QUICK);
}

#[test]
#[ignore = "2^28 samples"]
fn many_quotients_that_fit_equal_the_base() {
    check_quotients(LONG);
}

#[test]
fn a_quotient_is_rounded_once() {
    // 0.1 is a little more than a tenth, yet `1.0 / 0.1` is 10.
    assert_eq!(quotients::<Single>((1.0, 0.1)), [9.0, 9.0, 10.0]);
    assert_eq!(quotients::<Single>((-1.0, 0.1)), [-9.0, -10.0, -9.0]);
    assert_eq!(quotients::<Single>((-1e-30, 1e30)), [0.0, -1.0, 0.0]);
}

fn edge_integers() -> impl Iterator<Item = u32> {
    let centres = [
        0,
        65_504,
        1 << 24,
        1 << 25,
        (1 << 31) - 64,
        1 << 31,
        u32::MAX - 127,
    ];
    let around = |n: u32| (-2..=2).map(move |step| n.wrapping_add_signed(step));
    centres
        .into_iter()
        .flat_map(around)
        .flat_map(|n| [n, n.wrapping_neg()])
}

#[test]
fn f32_comparisons_equal_the_base() {
    let random = samples(QUICK / 10, |rng| rng.u32(..) >> rng.u32(..32));
    for unsigned in edge_integers().chain(random.flat_map(|n| [n, !n])) {
        let signed = unsigned.cast_signed();
        let near = [unsigned as f32, signed as f32].map(|x| [x.next_down(), x, x.next_up()]);
        for x in near.into_iter().flatten().chain(edges()) {
            assert_eq!(
                Single::cmp_f32_i32(x, signed),
                Base::cmp_f32_i32(x, signed),
                "{x}, {signed}"
            );
            assert_eq!(
                Single::cmp_f32_u32(x, unsigned),
                Base::cmp_f32_u32(x, unsigned),
                "{x}, {unsigned}"
            );
        }
    }
}

#[test]
fn comparisons_of_every_f16_equal_the_base() {
    let mut far = edge_integers().collect::<Vec<_>>().into_iter().cycle();
    for x in (0..=u16::MAX).map(f16::from_bits) {
        let near = (x.to_f32() as i32).cast_unsigned();
        for unsigned in [
            near.wrapping_sub(1),
            near,
            near.wrapping_add(1),
            far.next().unwrap(),
        ] {
            let signed = unsigned.cast_signed();
            assert_eq!(
                Single::cmp_f16_i32(x, signed),
                Base::cmp_f16_i32(x, signed),
                "{x}, {signed}"
            );
            assert_eq!(
                Single::cmp_f16_u32(x, unsigned),
                Base::cmp_f16_u32(x, unsigned),
                "{x}, {unsigned}"
            );
        }
    }
}

#[test]
fn an_integer_is_not_rounded() {
    assert_eq!(
        Single::cmp_f32_i32(16_777_216.0, 16_777_217),
        Some(Ordering::Less)
    );
    assert_eq!(
        Single::cmp_f32_i32(i32::MAX as f32, i32::MAX),
        Some(Ordering::Greater)
    );
    assert_eq!(
        Single::cmp_f32_u32(u32::MAX as f32, u32::MAX),
        Some(Ordering::Greater)
    );
    assert_eq!(
        Single::cmp_f16_i32(f16::INFINITY, i32::MAX),
        Some(Ordering::Greater)
    );
}
