//! The few smallest of many distances, with few branches that depend on them.

use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{Isa, Simd, vectorize};

/// Memory that one worker reuses from call to call.
#[derive(Default)]
pub(super) struct Selector {
    minima: Vec<F32x16>,
    keys: Vec<u64>,
}

impl Selector {
    /// The places of the `count` smallest `values` below `f32::MAX`, in no order. Ties go to the
    /// earlier place within a group.
    ///
    /// The values are dealt into a few times `count` groups. The smallest are all in the `count`
    /// groups with the smallest minima, and no larger than the largest of those.
    pub fn smallest(
        &mut self,
        simd: Simd,
        values: &[F32x16],
        count: usize,
    ) -> impl Iterator<Item = usize> {
        let stride = (3 * count).div_ceil(16).min(values.len()).max(1);
        self.minima.clear();
        self.minima.resize(stride, F32x16::splat(f32::MAX));
        self.keys.clear();
        vectorize!(simd, |isa| {
            for row in values.chunks(stride) {
                for (least, &value) in self.minima.iter_mut().zip(row) {
                    *least = isa.load(*least).min(isa.load(value)).0;
                }
            }
            for (first, minima) in (0..).step_by(16).zip(&self.minima) {
                self.keys.extend(std::array::from_fn::<_, 16, _>(|lane| {
                    key(minima.0[lane], first + lane)
                }));
            }
        });
        let groups = keep_smallest(&mut self.keys, count);
        let last = self.keys.iter().max().map_or(0, |&key| key as u32 as usize);
        let mut limit = f32::MAX.next_down();
        if groups == count {
            limit = limit.min(self.minima[last / 16].0[last % 16]);
        }
        let mut end = groups;
        self.keys
            .resize(groups + 1 + groups * values.len().div_ceil(stride), 0);
        for k in 0..groups {
            let group = self.keys[k] as u32 as usize;
            for row in (group / 16..values.len()).step_by(stride) {
                self.keys[end] = (16 * row + group % 16) as u64;
                end += usize::from(values[row].0[group % 16] <= limit);
            }
        }
        self.keys.truncate(end);
        self.keys.drain(..groups);
        for slot in &mut self.keys {
            let place = *slot as usize;
            *slot = key(values[place / 16].0[place % 16], place);
        }
        keep_smallest(&mut self.keys, count);
        self.keys.iter().map(|&key| key as u32 as usize)
    }
}

/// A number that sorts as the value, and then as the place in its low half.
#[inline(always)]
pub(super) fn key(value: f32, place: usize) -> u64 {
    let bits = value.to_bits();
    u64::from(bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)) << 32 | place as u64
}

/// Returns how many are left.
pub(super) fn keep_smallest(keys: &mut Vec<u64>, count: usize) -> usize {
    if keys.len() > count {
        keys.select_nth_unstable(count);
        keys.truncate(count);
    }
    keys.len()
}

/// The place of the smallest value.
pub(super) fn least(simd: Simd, values: &[F32x16]) -> usize {
    vectorize!(simd, |isa| {
        let mut least = isa.load(values[0]);
        for &value in values {
            least = least.min(isa.load(value));
        }
        let smallest = least.0.0.into_iter().fold(f32::MAX, f32::min);
        let lane = least
            .0
            .0
            .iter()
            .position(|&value| value == smallest)
            .unwrap_or(0);
        16 * values
            .iter()
            .position(|value| value.0[lane] == smallest)
            .unwrap_or(0)
            + lane
    })
}

#[cfg(test)]
mod tests {
    use crate::neighbors::select::{Selector, least};
    use crate::runtime::Simd;
    use crate::runtime::lanes::F32x16;
    use crate::runtime::scramble;

    #[test]
    fn selection_agrees_with_sorting() {
        for (rows, count, levels) in [(1, 3, 99), (2, 40, 99), (9, 5, 4), (150, 32, 1 << 20)] {
            let value = |place: usize| match scramble(place as u64) % levels {
                0 => f32::MAX,
                level => level as f32 - 50.0,
            };
            let row = |row: usize| F32x16(std::array::from_fn(|lane| value(16 * row + lane)));
            let values: Vec<_> = (0..rows).map(row).collect();
            let mut expected: Vec<_> = (0..16 * rows)
                .map(value)
                .filter(|&x| x < f32::MAX)
                .collect();
            expected.sort_by(f32::total_cmp);
            expected.truncate(count);
            for simd in Simd::available() {
                let mut found: Vec<_> = Selector::default()
                    .smallest(simd, &values, count)
                    .map(value)
                    .collect();
                found.sort_by(f32::total_cmp);
                assert_eq!(found, expected);
                assert_eq!(value(least(simd, &values)), expected[0]);
            }
        }
    }
}
