//! Nearest neighbours and ε-balls.
//!
//! Every distance that is returned comes from the user's own numbers, in `f64`. Low-dimensional
//! points are searched with a k-d tree. Others are first reduced to a sketch with cheap, rough
//! distances, which filters an exact `scan` or steers an approximate search: the `sieve` where the
//! rows fall into cells, and otherwise `descent`. `index` chooses.

mod cells;
mod codes;
mod collect;
mod descent;
pub(crate) mod dots;
mod features;
mod forest;
mod index;
mod kdtree;
mod lists;
mod panels;
mod places;
mod reduced;
mod sample;
mod scan;
mod select;
mod sieve;
mod sketch;
mod sparse;
mod table;

use crate::error::{Result, require, require_memory};
use crate::graph::Csr;
use crate::runtime::Task;
use collect::{Nearest, Within};
use features::ScaledFeatures;
pub use features::{Features, Metric, Storage};
use index::{Exact, require_lists};
pub use index::{Index, Method, Params};
pub use places::{DIRECTIONS, places};
pub use table::{MISSING, Neighbors};

/// The nearest other rows of each row.
pub fn nearest(data: Features, params: Params, task: &Task) -> Result<Neighbors> {
    Index::new(data, params, task)?.neighbors(data, task)
}

/// The exact nearest rows of `data` for each of `queries`. If `distinct`, rows at distance zero do
/// not count.
pub fn query(
    data: Features,
    queries: Features,
    k: usize,
    metric: Metric,
    distinct: bool,
    task: &Task,
) -> Result<Neighbors> {
    require!(
        0 < k && k <= data.rows,
        "k is {k}, but must be from 1 to the number of rows, {}.",
        data.rows
    );
    require_lists(queries.rows, k)?;
    let features = ScaledFeatures::new(data, Some(queries), metric, task)?;
    let (queries, nearest) = (data.rows as u32..features.len() as u32, || {
        Nearest::new(k, distinct)
    });
    let found = Exact::new(&features, task)?.search(&features, queries, nearest, task)?;
    Ok(Neighbors::new(&features, found, k))
}

/// The distance from each row to every other row within `epsilon`.
pub fn within(data: Features, epsilon: f64, metric: Metric, task: &Task) -> Result<Csr> {
    require!(
        epsilon > 0.0 && epsilon.is_finite(),
        "epsilon is {epsilon}, but must be a positive number."
    );
    let (features, n) = (ScaledFeatures::new(data, None, metric, task)?, data.rows);
    let (exact, ball) = (Exact::new(&features, task)?, || {
        Within::new(epsilon * features.unit())
    });
    let sample = exact.search(
        &features,
        (0..n as u32).step_by(n.div_ceil(64).max(1)),
        ball,
        &Task::new(task.simd),
    )?;
    let degree = sample.iter().map(Vec::len).sum::<usize>() as f64 / sample.len().max(1) as f64;
    require_memory(
        60.0 * degree * n as f64,
        "this graph",
        "Lower epsilon, or use knn_graph.",
    )?;
    let found = exact.search(&features, 0..n as u32, ball, task)?;
    Csr::from_rows(
        n,
        task,
        || (),
        |(), i, writer| {
            found[i]
                .iter()
                .for_each(|found| writer.push(found.index, found.squared.sqrt() / features.unit()));
            Ok(())
        },
    )
}
