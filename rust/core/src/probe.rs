//! The machine's limits, measured through the kernels' own threads and instructions, for the
//! rooflines in `benches/roofline.py`. Each rate is for all threads together, in a second.

use std::hint::black_box;

use crate::neighbors::dots::{Chunk, TILE, dots};
use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{
    Isa, Task, median_seconds, parallel, prefetch, scramble, tabulate, vectorize,
};

/// Pieces of work, as many as a sweep has blocks.
const PARTS: usize = 8;

fn lines(bytes: usize) -> Vec<F32x16> {
    tabulate((bytes / size_of::<F32x16>()).max(PARTS), |_| {
        F32x16::all(1.0)
    })
}

/// Bytes read in order from a table of this size.
pub fn streaming(bytes: usize, task: &Task) -> f64 {
    let table = lines(bytes);
    let seconds = median_seconds(|| {
        parallel(table.chunks(table.len() / PARTS), |part| {
            vectorize!(task.simd, |isa| {
                let mut sums = [isa.all::<F32x16>(0.0); 4];
                for lines in part.as_chunks::<4>().0 {
                    (0..4).for_each(|k| sums[k] = sums[k] + isa.load(lines[k]));
                }
                (sums[0] + sums[1] + sums[2] + sums[3]).0
            })
        })
    });
    size_of_val(&table[..]) as f64 / seconds
}

/// Cache lines read at random from a table of this size, each asked for well before its use.
pub fn scattered(bytes: usize) -> f64 {
    const READS: usize = 1 << 18;
    const AHEAD: usize = 32;
    let table = lines(bytes);
    let places = tabulate(PARTS * READS, |i| {
        (scramble(i as u64) % table.len() as u64) as u32
    });
    let seconds = median_seconds(|| {
        parallel(places.chunks(READS), |places| {
            places
                .iter()
                .zip(&places[AHEAD..])
                .fold(0, |seen, (&now, &soon)| {
                    prefetch(table.as_ptr().wrapping_add(soon as usize));
                    seen ^ table[now as usize].0[0].to_bits()
                })
        })
    });
    (PARTS * (READS - AHEAD)) as f64 / seconds
}

/// Operations on one `f32` in a sweep's mix (multiply, add, maximum, minimum), with no memory.
pub fn arithmetic(task: &Task) -> f64 {
    const ROUNDS: usize = 1 << 17;
    let seconds = median_seconds(|| {
        parallel(0..PARTS, |_| {
            vectorize!(task.simd, |isa| {
                let [one, mut a, mut b, mut sum, mut max, mut min] =
                    black_box([F32x16::all(1.0); 6]).map(|value| isa.load(value));
                for _ in 0..ROUNDS {
                    (a, b) = (a * one, b * one);
                    sum = sum + (a + b);
                    (max, min) = (max.max(a.max(b)), min.min(a.min(b)));
                }
                (sum + max + min).0
            })
        })
    });
    (PARTS * ROUNDS * 8 * F32x16::N) as f64 / seconds
}

/// Products of two bytes, on codes that are long and stay in the nearest cache.
pub fn products(task: &Task) -> f64 {
    const ROUNDS: usize = 1 << 11;
    let codes = [[Chunk([1; 64]); 48]; 2 * TILE];
    let tile = |first: usize| std::array::from_fn(|k| &codes[first + k][..]);
    let seconds = median_seconds(|| {
        parallel(0..PARTS, |_| {
            for _ in 0..ROUNDS {
                black_box(dots(task.simd, black_box(tile(0)), tile(TILE)));
            }
        })
    });
    (PARTS * ROUNDS * TILE * TILE * size_of_val(&codes[0])) as f64 / seconds
}
