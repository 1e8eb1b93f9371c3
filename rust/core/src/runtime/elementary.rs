//! The exponential, and sums across lanes, in forms that vectorise.
//!
//! The system's `exp` takes one number at a time, and its last bit differs between platforms.

use super::lanes::F32x16;

/// Within a few parts in a million. Arguments past ±80 count as ±80.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    /// Adding this rounds to a whole number, which lands in the low bits.
    const ROUND: f32 = (3 << 22) as f32;
    let x = if x > -80.0 { x } else { -80.0 };
    let x = if x < 80.0 { x } else { 80.0 };
    let twos = x * std::f32::consts::LOG2_E + ROUND;
    let r = x - (twos - ROUND) * std::f32::consts::LN_2;
    let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0));
    let near_one = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * tail)));
    f32::from_bits(near_one.to_bits().wrapping_add(twos.to_bits() << 23))
}

impl F32x16 {
    /// The first 16 values, or all of them and then zeros.
    #[inline(always)]
    pub fn padded(values: &[f32]) -> Self {
        Self(values.first_chunk().copied().unwrap_or_else(|| {
            std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(0.0))
        }))
    }

    #[inline(always)]
    pub fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        for lane in 0..16 {
            self.0[lane] = change(self.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.reduce(|a, b| a + b)
    }

    #[inline(always)]
    pub fn largest(self) -> f32 {
        self.reduce(|a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    fn reduce(self, join: impl Fn(f32, f32) -> f32) -> f32 {
        let eight: [f32; 8] = std::array::from_fn(|k| join(self.0[k], self.0[k + 8]));
        let four: [f32; 4] = std::array::from_fn(|k| join(eight[k], eight[k + 4]));
        join(join(four[0], four[2]), join(four[1], four[3]))
    }
}

#[cfg(test)]
mod tests {
    use crate::runtime::elementary::exp;

    #[test]
    fn exp_matches_the_standard_one() {
        for x in (-8000..=8000).map(|step| step as f32 / 100.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-5, "{x}");
        }
        assert_eq!(exp(0.0), 1.0);
        assert_eq!(exp(f32::NEG_INFINITY), exp(-80.0));
    }
}
