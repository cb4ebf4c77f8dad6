use fastrand::Rng;

pub const QUICK: usize = 30_000;
pub const LONG: usize = 1 << 28;

pub fn samples<T>(count: usize, mut draw: impl FnMut(&mut Rng) -> T) -> impl Iterator<Item = T> {
    let mut rng = Rng::with_seed(1);
    (0..count).map(move |_| draw(&mut rng))
}

pub fn edges() -> impl Iterator<Item = f32> + Clone {
    let least = f32::from_bits(1);
    let largest_subnormal = f32::MIN_POSITIVE.next_down();
    let extremes = [
        least,
        largest_subnormal,
        f32::MIN_POSITIVE,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
    ];
    let ordinary = [0.0, 0.1, 1.0, 1.0f32.next_down(), 1.0f32.next_up(), 3.0];
    extremes.into_iter().chain(ordinary).flat_map(|x| [x, -x])
}

pub fn edge_pairs() -> impl Iterator<Item = (f32, f32)> + Clone {
    edges().flat_map(|a| edges().map(move |b| (a, b)))
}

/// Any bits, or a number near 1, or one at either end of the range.
pub fn float(rng: &mut Rng) -> f32 {
    let exponent_field = match rng.u8(..8) {
        0 => return f32::from_bits(rng.u32(..1 << 23) >> rng.u32(..23)),
        1 => rng.u32(..4),
        2 => rng.u32(252..255),
        3..5 => rng.u32(115..150),
        5 => rng.u32(96..159),
        _ => rng.u32(..=255),
    };
    with_exponent_field(rng, exponent_field)
}

/// A number within a few binades of `x`, or sometimes any.
pub fn float_near(rng: &mut Rng, x: f32) -> f32 {
    let spread = match rng.u8(..4) {
        0 => return float(rng),
        1 => 26,
        _ => 1,
    };
    let field = (x.abs().to_bits() >> 23).saturating_add_signed(rng.i32(-spread..=spread));
    with_exponent_field(rng, field.min(254))
}

/// `x` or one of its closest neighbours.
pub fn nudged(rng: &mut Rng, x: f32) -> f32 {
    f32::from_bits(x.to_bits().wrapping_add_signed(rng.i32(-2..=2)))
}

fn with_exponent_field(rng: &mut Rng, field: u32) -> f32 {
    f32::from_bits(rng.u32(..) & 0x807f_ffff | field << 23)
}
