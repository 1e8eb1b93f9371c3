//! The places of dense rows along a few directions. Equal rows get equal bits, which a library's
//! product of matrices does not promise.

use crate::error::{Result, require};
use crate::runtime::lanes::{F64x4, Lanes, Real};
use crate::runtime::{Isa, Task, parallel, vectorize};

pub const DIRECTIONS: usize = 4;

/// `directions` has a row of `DIRECTIONS` numbers for each column of `table`, and so has the result
/// for each row.
pub fn places<T: Real>(table: &[T], directions: &[f64], task: &Task) -> Result<Vec<f64>> {
    const STEP: usize = 256;
    let (directions, rest) = directions.as_chunks::<DIRECTIONS>();
    let width = directions.len();
    require!(
        width > 0 && rest.is_empty() && table.len().is_multiple_of(width),
        "give {DIRECTIONS} directions, each as long as a row."
    );
    let (quads, last) = directions.as_chunks::<4>();
    let transposed =
        |quad: &[[f64; 4]; 4]| [0, 1, 2, 3].map(|k| F64x4(quad.map(|column| column[k])));
    let quads: Vec<_> = quads.iter().map(transposed).collect();
    let mut places = vec![[0.0; DIRECTIONS]; table.len() / width];
    let chunks = places.chunks_mut(STEP).zip(table.chunks(STEP * width));
    let done = parallel(chunks, |(places, rows)| {
        vectorize!(task.simd, |isa| {
            for (place, row) in places.iter_mut().zip(rows.chunks(width)) {
                let ((groups, tail), mut sums) =
                    (row.as_chunks::<4>(), [isa.all::<F64x4>(0.0); DIRECTIONS]);
                for (group, quad) in groups.iter().zip(&quads) {
                    let values = isa.load(F64x4::from_fn(|k| group[k].into()));
                    for k in 0..DIRECTIONS {
                        sums[k] = sums[k] + values * isa.load(quad[k]);
                    }
                }
                for (k, slot) in place.iter_mut().enumerate() {
                    let tail = tail
                        .iter()
                        .zip(last)
                        .map(|(&x, column)| x.into() * column[k]);
                    *slot = sums[k].0.0.into_iter().chain(tail).sum();
                }
            }
        });
        task.check()
    });
    done.into_iter()
        .collect::<Result<()>>()
        .map(|()| places.into_flattened())
}
