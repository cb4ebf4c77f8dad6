//! Arguments and results as 32-bit words, so that all kernels have one signature.

use core::cmp::Ordering;

use device_overlay_math::{Complex32, f16};

use crate::Arguments;

pub trait FromWords {
    /// Takes a value off the front of `words`.
    fn from_words(words: &mut Arguments) -> Self;
}

impl FromWords for u32 {
    #[inline]
    fn from_words(words: &mut Arguments) -> Self {
        let [first, second, third, fourth] = *words;
        *words = [second, third, fourth, 0];
        first
    }
}

impl FromWords for i32 {
    #[inline]
    fn from_words(words: &mut Arguments) -> Self {
        u32::from_words(words).cast_signed()
    }
}

impl FromWords for f16 {
    #[inline]
    fn from_words(words: &mut Arguments) -> Self {
        Self::from_bits(u32::from_words(words) as u16)
    }
}

impl FromWords for f32 {
    #[inline]
    fn from_words(words: &mut Arguments) -> Self {
        Self::from_bits(u32::from_words(words))
    }
}

impl FromWords for Complex32 {
    #[inline]
    fn from_words(words: &mut Arguments) -> Self {
        Self::new(f32::from_words(words), f32::from_words(words))
    }
}

pub trait IntoWords {
    fn into_words(self) -> [u32; 2];
}

impl IntoWords for f32 {
    #[inline]
    fn into_words(self) -> [u32; 2] {
        // Devices differ in the sign and payload of a NaN.
        [
            if self.is_nan() {
                u32::MAX >> 1
            } else {
                self.to_bits()
            },
            0,
        ]
    }
}

impl IntoWords for (f32, f32) {
    #[inline]
    fn into_words(self) -> [u32; 2] {
        [self.0.into_words()[0], self.1.into_words()[0]]
    }
}

impl IntoWords for Complex32 {
    #[inline]
    fn into_words(self) -> [u32; 2] {
        (self.re, self.im).into_words()
    }
}

impl IntoWords for Option<Ordering> {
    /// Far enough apart that no tolerance confuses two of them.
    #[inline]
    fn into_words(self) -> [u32; 2] {
        [
            self.map_or(0, |order| (order as i32 + 2).cast_unsigned() << 24),
            0,
        ]
    }
}
