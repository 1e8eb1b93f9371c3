//! Half-size copies of numbers that only steer a search.

use super::lanes::Real;

/// A precision, with one of half its size.
pub(crate) trait Compact: Real {
    type Half: Copy + Default + Send + Sync;
    fn compact(step: f32) -> Self::Half;
    fn restore(half: Self::Half) -> f32;
    fn single(self) -> f32;
}

/// The upper half of an `f32` is a bfloat16.
impl Compact for f32 {
    type Half = u16;

    #[inline(always)]
    fn compact(step: f32) -> u16 {
        (step.to_bits().wrapping_add(1 << 15) >> 16) as u16
    }

    #[inline(always)]
    fn restore(half: u16) -> f32 {
        f32::from_bits(u32::from(half) << 16)
    }

    #[inline(always)]
    fn single(self) -> f32 {
        self
    }
}

impl Compact for f64 {
    type Half = f32;

    #[inline(always)]
    fn compact(step: f32) -> f32 {
        step
    }

    #[inline(always)]
    fn restore(half: f32) -> f32 {
        half
    }

    /// Adding and subtracting rounds tiny steps to 0, since subnormal numbers are slow.
    #[inline(always)]
    fn single(self) -> f32 {
        (self + 1e-14 - 1e-14) as f32
    }
}
