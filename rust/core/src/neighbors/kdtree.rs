//! Exact search in few dimensions.
//!
//! The tree is implicit: a range of the points splits at its middle, along its widest axis, and
//! the splits are stored in heap order. Queries run in the tree's own order, to stay in the cache.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::collect::{Collector, Found};
use super::features::ScaledFeatures;
use crate::error::Result;
use crate::runtime::{Task, parallel};

const MAX_WIDTH: usize = 10;
const LEAF: usize = 16;

#[derive(Clone, Copy, Default)]
struct Split {
    value: f64,
    axis: u32,
    /// The lowest index among the points below.
    lowest: u32,
}

pub(super) struct KdTree {
    /// The index and the coordinates of the point at each place.
    indices: Vec<u32>,
    coordinates: Vec<f64>,
    splits: Vec<Split>,
}

impl KdTree {
    pub fn suits(features: &ScaledFeatures) -> bool {
        features.sparse_width().is_none() && features.width() <= MAX_WIDTH
    }

    pub fn new(features: &ScaledFeatures, task: &Task) -> Result<Self> {
        let (n, width) = (features.n(), features.width());
        let mut coordinates = vec![0.0; n * width];
        coordinates
            .chunks_mut(width)
            .enumerate()
            .for_each(|(i, row)| features.read(i, row));
        let mut indices: Vec<u32> = (0..n as u32).collect();
        let mut splits = vec![Split::default()];
        let mut level = vec![(&mut indices[..], &mut coordinates[..])];
        while level.iter().any(|(indices, _)| indices.len() > LEAF) {
            task.check()?;
            let step = level.len().div_ceil(256);
            splits.extend(
                parallel(level.chunks_mut(step), |parts| {
                    parts
                        .iter_mut()
                        .map(|(indices, rows)| split(indices, rows, width))
                        .collect::<Vec<_>>()
                })
                .concat(),
            );
            level = level
                .into_iter()
                .flat_map(|(indices, rows)| {
                    let middle = indices.len() / 2;
                    let (indices, rows) = (
                        indices.split_at_mut(middle),
                        rows.split_at_mut(middle * width),
                    );
                    [(indices.0, rows.0), (indices.1, rows.1)]
                })
                .collect();
        }
        Ok(Self {
            indices,
            coordinates,
            splits,
        })
    }

    pub fn search<C: Collector>(
        &self,
        features: &ScaledFeatures,
        queries: &[u32],
        collector: impl Fn() -> C + Sync,
        task: &Task,
    ) -> Result<Vec<Vec<Found>>> {
        // The queries are distinct rows, so if there are as many as rows, they are all the points.
        let everything = queries.len() == features.len();
        let (order, done) = (
            if everything { &self.indices } else { queries },
            AtomicUsize::new(0),
        );
        let chunks = parallel(order.chunks(256), |chunk| {
            task.report(done.fetch_add(chunk.len(), Relaxed) as f64 / order.len() as f64);
            let search = |&index: &u32| {
                task.check()?;
                let mut query = Query {
                    features,
                    index,
                    point: [0.0; MAX_WIDTH],
                    gaps: [0.0; MAX_WIDTH],
                    collector: collector(),
                };
                features.read(index as usize, &mut query.point);
                self.visit(&mut query, 1, 0..self.indices.len());
                Ok(query.collector.finish())
            };
            chunk.iter().map(search).collect::<Result<Vec<_>>>()
        });
        let mut found = vec![Vec::new(); queries.len()];
        for (place, row) in chunks
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .enumerate()
        {
            found[if everything {
                order[place] as usize
            } else {
                place
            }] = row;
        }
        Ok(found)
    }

    fn visit<C: Collector>(&self, query: &mut Query<C>, node: usize, places: Range<usize>) {
        let width = query.features.width();
        let Some(split) = self.splits.get(node) else {
            let rows = self.coordinates[places.start * width..].chunks_exact(width);
            for (&index, row) in self.indices[places]
                .iter()
                .zip(rows)
                .filter(|(index, _)| **index != query.index)
            {
                let squared = row
                    .iter()
                    .zip(&query.point)
                    .map(|(a, b)| (a - b) * (a - b))
                    .sum();
                query.collector.offer(Found {
                    index,
                    squared: query.features.denoise(squared),
                });
            }
            return;
        };
        if !query.collector.wants(split.lowest) {
            return;
        }
        let (axis, middle) = (split.axis as usize, places.start + places.len() / 2);
        let gap = query.point[axis] - split.value;
        let (left, right) = (
            (2 * node, places.start..middle),
            (2 * node + 1, middle..places.end),
        );
        let (near, far) = if gap <= 0.0 {
            (left, right)
        } else {
            (right, left)
        };
        self.visit(query, near.0, near.1);
        let before = std::mem::replace(&mut query.gaps[axis], gap * gap);
        if query.features.denoise(query.gaps[..width].iter().sum()) <= query.collector.bound() {
            self.visit(query, far.0, far.1);
        }
        query.gaps[axis] = before;
    }
}

struct Query<'a, C> {
    features: &'a ScaledFeatures<'a>,
    index: u32,
    point: [f64; MAX_WIDTH],
    /// Along each axis, the squared distance from the point to the cell being visited.
    gaps: [f64; MAX_WIDTH],
    collector: C,
}

/// Moves the lower half of the points, along their widest axis, to the front.
fn split(indices: &mut [u32], rows: &mut [f64], width: usize) -> Split {
    let spread = |axis: usize| {
        let sample = rows[axis..]
            .iter()
            .step_by(width * indices.len().div_ceil(64));
        let (low, high) = sample.fold((f64::MAX, f64::MIN), |(low, high), &x| {
            (low.min(x), high.max(x))
        });
        high - low
    };
    let axis = (0..width)
        .map(|axis| (spread(axis), axis))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there is a column")
        .1;
    let mut keys: Vec<_> = indices
        .iter()
        .enumerate()
        .map(|(place, &index)| (rows[place * width + axis], index, place as u32))
        .collect();
    let value = keys
        .select_nth_unstable_by(indices.len() / 2, |a, b| {
            a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
        })
        .1
        .0;
    let unsorted = rows.to_vec();
    for ((index, row), key) in indices
        .iter_mut()
        .zip(rows.chunks_exact_mut(width))
        .zip(keys)
    {
        *index = key.1;
        row.copy_from_slice(&unsorted[key.2 as usize * width..][..width]);
    }
    Split {
        value,
        axis: axis as u32,
        lowest: indices
            .iter()
            .copied()
            .min()
            .expect("a part is never empty"),
    }
}
