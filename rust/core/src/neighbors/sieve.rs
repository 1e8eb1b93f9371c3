//! Approximate search of dense rows in three steps, each finer and over fewer rows than the last.
//!
//! Reduced points in the nearest cells make a shortlist, the codes rank that, and the best few get
//! true distances. How many cells and how long a shortlist the data needs is found on the sample.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::cells::{Cells, Workspace};
use super::codes::Codes;
use super::collect::{Collector, Found, Nearest};
use super::features::ScaledFeatures;
use super::panels::Query;
use super::reduced::{Point, Reduction};
use super::sample::Sample;
use super::select::{keep_smallest, key};
use crate::error::Result;
use crate::runtime::{Isa, Task, parallel, stream, vectorize};

/// The share of the sample's neighbours that must be in the cells that are read, and be found.
const IN_CELLS: f64 = 0.994;
const TARGET_RECALL: f64 = 0.987;
/// A query reads at least about so many points, which cost less than its other steps.
const MIN_READ: usize = 1500;
/// The queries that share each reading of a cell.
const GROUP: usize = 64;

pub(super) struct Sieve {
    reduction: Reduction,
    points: Vec<Point>,
    cells: Cells,
    probes: usize,
    shortlist: usize,
    k: usize,
    /// On the sample.
    pub recall: f64,
}

/// Rows to find neighbours for: their codes and points, and the index of the first in the features.
#[derive(Clone, Copy)]
struct Queries<'a> {
    codes: &'a Codes,
    points: &'a [Point],
    first: u32,
}

impl Sieve {
    /// None if it cannot reach the recall at a `cost` of less than `budget`.
    pub fn new(
        features: &ScaledFeatures,
        codes: &Codes,
        sample: &Sample,
        (seed, budget): (u64, f64),
        task: &Task,
    ) -> Result<Option<Self>> {
        let (mut random, n, k) = (stream(seed, u64::MAX), features.n(), sample.k);
        let reduction = Reduction::new(codes, features.width(), &mut random, task)?;
        let points = reduction.points(codes, task)?;
        let cells = Cells::new(&points, reduction.width, &mut random, task)?;
        let mut homes = vec![0; n];
        cells
            .members()
            .for_each(|(i, cell)| homes[i as usize] = cell);
        let mut ranks = parallel(sample.points.iter().zip(&sample.truth), |(&i, truth)| {
            let ranks = cells.ranks(&points[i as usize], task.simd);
            // Any copy is as good as another, so the cell of this one does not matter.
            let rank = |found: &Found| {
                usize::from(found.squared > 0.0) * ranks[homes[found.index as usize]]
            };
            truth.iter().map(rank).collect::<Vec<_>>()
        })
        .concat();
        ranks.sort_unstable();
        let probes = ranks[(IN_CELLS * ranks.len() as f64) as usize] + 1;
        let mut sieve = Self {
            probes: probes.max((MIN_READ.max(8 * k) * cells.len()).div_ceil(n)),
            shortlist: 2 * k + 12,
            recall: 0.0,
            reduction,
            points,
            cells,
            k,
        };
        while sieve.cost(features.width()) < budget && sieve.shortlist < 4 * n {
            let found =
                sieve.search(features, codes, sieve.own(codes), &sample.points, task, 0.0)?;
            sieve.recall = sample.recall(&found);
            if sieve.recall >= TARGET_RECALL {
                return Ok(Some(sieve));
            }
            sieve.shortlist += sieve.shortlist / 2;
        }
        Ok(None)
    }

    /// Of a query, in multiplications of a scan. Ranking a row out of order costs more than that.
    pub fn cost(&self, columns: usize) -> f64 {
        let read = self.probes.min(self.cells.len()) * self.points.len() / self.cells.len();
        ((self.cells.len() + read) * (self.reduction.width + 30)
            + self.shortlist * (3 * columns + 600)) as f64
    }

    fn own<'a>(&'a self, codes: &'a Codes) -> Queries<'a> {
        Queries {
            codes,
            points: &self.points,
            first: 0,
        }
    }

    /// The neighbours of every row. A row that overflowed the codes may get too few.
    pub fn neighbors(
        &self,
        features: &ScaledFeatures,
        codes: &Codes,
        task: &Task,
    ) -> Result<Vec<Vec<Found>>> {
        let order: Vec<_> = self.cells.members().map(|(i, _)| i).collect();
        let found = self.search(features, codes, self.own(codes), &order, task, 1.0)?;
        Ok(unsorted(found, &order))
    }

    /// The same for the queries of `features`.
    pub fn query(
        &self,
        features: &ScaledFeatures,
        codes: &Codes,
        queries: &Codes,
        task: &Task,
    ) -> Result<Vec<Vec<Found>>> {
        let points = self.reduction.points(queries, task)?;
        let order = self.cells.order(&points, task)?;
        let queries = Queries {
            codes: queries,
            points: &points,
            first: features.n() as u32,
        };
        Ok(unsorted(
            self.search(features, codes, queries, &order, task, 1.0)?,
            &order,
        ))
    }

    /// `share` is the part of the task's progress that this search stands for.
    fn search(
        &self,
        features: &ScaledFeatures,
        codes: &Codes,
        queries: Queries,
        order: &[u32],
        task: &Task,
        share: f64,
    ) -> Result<Vec<Vec<Found>>> {
        let (done, step) = (
            AtomicUsize::new(0),
            GROUP * (order.len() / (64 * GROUP)).clamp(1, 16),
        );
        let chunks = parallel(order.chunks(step), |chunk| {
            let (mut work, mut keys, mut found) = (Workspace::default(), Vec::new(), Vec::new());
            for group in chunk.chunks(GROUP) {
                task.check()?;
                let points: Vec<Query> = group
                    .iter()
                    .map(|&i| (&queries.points[i as usize]).into())
                    .collect();
                let sizes = (self.probes, self.shortlist);
                self.cells
                    .shortlists(&points, sizes, &mut work, task.simd, |place, shortlist| {
                        let i = group[place];
                        keys.clear();
                        vectorize!(task.simd, |_isa| {
                            codes.distances_from(
                                task.simd,
                                (queries.codes, i),
                                shortlist,
                                |j, squared| {
                                    if j != queries.first + i {
                                        keys.push(key(squared.abs(), j as usize));
                                    }
                                },
                            );
                        });
                        found.push(self.best(features, queries.first + i, &mut keys));
                    });
            }
            task.report(share * done.fetch_add(chunk.len(), Relaxed) as f64 / order.len() as f64);
            Ok(found)
        });
        Ok(chunks
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect())
    }

    /// The nearest by true distances, among the first few of `keys`.
    fn best(&self, features: &ScaledFeatures, i: u32, keys: &mut Vec<u64>) -> Vec<Found> {
        let mut nearest = Nearest::new(self.k, false);
        keep_smallest(keys, self.k + self.shortlist / 16);
        keys.sort_unstable();
        for (place, &key) in keys.iter().enumerate() {
            let (index, next) = (key as u32, keys.get(place + 1).unwrap_or(&key));
            nearest.offer(Found {
                index,
                squared: features.squared_distance_before(i, index, *next as u32),
            });
        }
        nearest.finish()
    }
}

fn unsorted(found: Vec<Vec<Found>>, order: &[u32]) -> Vec<Vec<Found>> {
    let mut rows = vec![Vec::new(); order.len()];
    order
        .iter()
        .zip(found)
        .for_each(|(&i, found)| rows[i as usize] = found);
    rows
}
