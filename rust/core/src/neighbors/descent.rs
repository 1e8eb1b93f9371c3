//! Approximate search by NN-descent: a neighbour's neighbours are likely to be neighbours too.
//!
//! After Dong, Charikar and Li, "Efficient k-nearest neighbor graph construction for generic
//! similarity measures". How well that holds depends on the data. The sample tells whether
//! the sketch is fine enough, when to stop, when
//! the lists must grow, and the recall to report.

use super::collect::{Collector, Found, Nearest};
use super::features::ScaledFeatures;
use super::forest::Tree;
use super::lists::{Lists, Workspace};
use super::sample::Sample;
use super::sketch::{Distances, Scratch, Sketch, positive_median};
use crate::error::Result;
use crate::runtime::{Task, parallel, scramble, stream};

const TREES: u64 = 8;
/// Rounds stop at this recall on the sample.
const TARGET_RECALL: f64 = 0.993;
/// When rounds stop helping below this recall, the lists double, at most twice.
const MIN_RECALL: f64 = 0.985;
const CHUNK: usize = 512;

fn first_length(k: usize) -> usize {
    k + (k / 4).max(8)
}

/// Whether there are points enough to fill the lists.
pub(super) fn applies(n: usize, k: usize) -> bool {
    n > 4 * first_length(k)
}

/// Whether an exact scan would take more than a second or so, and an approximate search much less.
/// That comes sooner for dense rows, which may not need descent.
pub(super) fn is_faster(features: &ScaledFeatures, k: usize) -> bool {
    let (pair, most) = match features.sparse_width() {
        Some(entries) => (10 * entries + 150, 4e11),
        None => (features.width() + 150, 1.5e11),
    };
    let n = features.n() as f64;
    n * n * pair as f64 > most && n > 20.0 * (first_length(k) as f64).powi(2)
}

/// The neighbours of every point, and the recall on the sample.
pub(super) fn search(
    features: &ScaledFeatures,
    sketch: &dyn Sketch,
    sample: &Sample,
    seed: u64,
    task: &Task,
) -> Result<(Vec<Vec<Found>>, f64)> {
    let (
        n,
        Sample {
            points, radii, k, ..
        },
    ) = (features.n(), sample);
    let k = *k;
    let true_distances = TrueDistances {
        features,
        unit: positive_median(radii.iter().copied()),
    };
    let sketch: &dyn Distances = if sample.is_too_rough {
        &true_distances
    } else {
        sketch
    };

    let best = |lists: &Lists, i: u32| {
        let mut nearest = Nearest::new(k, false);
        for (index, _) in lists.candidates(i).take(k + 3 + k / 8) {
            nearest.offer(Found {
                index,
                squared: features.squared_distance(i, index),
            });
        }
        nearest.finish()
    };
    let measure = |lists: &Lists| sample.recall(&parallel(points, |&i| best(lists, i)));

    let mut lists = Lists::new(n, first_length(k));
    let (mut order, mut recall) = (Vec::new(), 0.0);
    for attempt in 0..3 {
        let seed = scramble(seed) ^ attempt;
        if attempt > 0 {
            lists = lists.lengthen((2 * lists.length).min(n - 1));
        }
        order = fill_from_trees(&lists, sketch, n, seed, task)?;
        for round in 0..16 {
            let explored = explore(&lists, sketch, &order, scramble(seed) ^ round, task)?;
            recall = measure(&lists);
            task.report(0.85 * recall.powi(8));
            if recall >= TARGET_RECALL || 100 * explored < n * lists.length {
                break;
            }
        }
        if recall >= MIN_RECALL {
            break;
        }
    }

    let chunks = parallel(order.chunks(CHUNK), |chunk| {
        chunk
            .iter()
            .map(|&i| task.check().map(|()| best(&lists, i)))
            .collect::<Result<Vec<_>>>()
    });
    let mut found = vec![Vec::new(); n];
    for (&i, row) in order.iter().zip(
        chunks
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten(),
    ) {
        found[i as usize] = row;
    }
    Ok((found, recall))
}

/// Fills the lists from the leaves of random trees. Returns an order with similar points together.
fn fill_from_trees(
    lists: &Lists,
    sketch: &dyn Distances,
    n: usize,
    seed: u64,
    task: &Task,
) -> Result<Vec<u32>> {
    let trees = parallel(1..=TREES, |tree| {
        Tree::new(sketch, n, lists.length + 1, stream(seed, tree), task)
    });
    let mut trees = trees.into_iter().collect::<Result<Vec<_>>>()?;
    let leaves: Vec<_> = trees.iter().flat_map(Tree::leaves).collect();
    parallel(leaves.chunks(64), |leaves| {
        let mut work = Workspace::default();
        leaves.iter().try_for_each(|leaf| {
            task.check()
                .map(|()| lists.join(sketch, leaf, leaf.len(), &mut work))
        })
    })
    .into_iter()
    .collect::<Result<()>>()?;
    Ok(trees.swap_remove(0).order)
}

/// One round: for each point, compares all pairs among its candidates and a sample of its reverse
/// candidates, the points that list it. Returns how many candidates were unexplored.
fn explore(
    lists: &Lists,
    sketch: &dyn Distances,
    order: &[u32],
    seed: u64,
    task: &Task,
) -> Result<usize> {
    // A row holds a point's own candidates, and then its reverse candidates in random slots. An
    // entry is an index and a flag for unexplored. The rows are a copy, because the comparisons
    // below change the lists.
    const NONE: u32 = u32::MAX;
    let (own, width) = (lists.length, 3 * lists.length);
    let mut rows = vec![NONE; order.len() * width];
    let share = order.len().div_ceil(rayon::current_num_threads().min(8));
    let counts = parallel(
        rows.chunks_mut(share * width).enumerate(),
        |(part, rows)| {
            let (mine, mut explored) = (part * share..part * share + rows.len() / width, 0);
            for &i in order {
                task.check()?;
                for (rank, (j, fresh)) in lists.candidates(i).enumerate() {
                    if mine.contains(&(i as usize)) {
                        rows[(i as usize - mine.start) * width + rank] = j << 1 | u32::from(fresh);
                        explored += usize::from(fresh);
                    }
                    if mine.contains(&(j as usize)) {
                        let hash = scramble(seed ^ (u64::from(i) << 32 | u64::from(j))) >> 32;
                        let slot = own + ((hash as usize * (width - own)) >> 32);
                        let slot = &mut rows[(j as usize - mine.start) * width + slot];
                        if fresh || *slot == NONE {
                            *slot = i << 1 | u32::from(fresh);
                        }
                    }
                }
            }
            Ok(explored)
        },
    );
    let explored = counts.into_iter().sum::<Result<usize>>()?;
    parallel(order.chunks(8 * CHUNK), |chunk| {
        chunk.iter().for_each(|&i| lists.mark_explored(i))
    });

    parallel(order.chunks(CHUNK), |chunk| {
        let (mut work, mut entries, mut members) = (Workspace::default(), Vec::new(), Vec::new());
        for &i in chunk {
            task.check()?;
            let row = &rows[i as usize * width..][..width];
            entries.clear();
            entries.extend(row[..own].iter().filter(|&&entry| entry != NONE));
            entries.extend(row[own..].iter().filter(|&&entry| {
                entry != NONE && !row[..own].iter().any(|other| other >> 1 == entry >> 1)
            }));
            let with_flag = |flag: u32| {
                entries
                    .iter()
                    .filter(move |&&entry| entry & 1 == flag)
                    .map(|entry: &u32| entry >> 1)
            };
            members.clear();
            members.extend(with_flag(1));
            let fresh = members.len();
            members.extend(with_flag(0));
            lists.join(sketch, &members, fresh, &mut work);
        }
        Ok(())
    })
    .into_iter()
    .collect::<Result<()>>()?;
    Ok(explored)
}

/// True distances in place of the sketch, for clusters that are too small, relative to the data's
/// extent, for the sketch to resolve.
struct TrueDistances<'a> {
    features: &'a ScaledFeatures<'a>,
    unit: f64,
}

impl Distances for TrueDistances<'_> {
    fn block(&self, rows: &[u32], columns: &[u32], out: &mut [f32], _: &mut Scratch) {
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len())) {
            for (&j, slot) in columns.iter().zip(out) {
                *slot = (self.features.squared_distance(i, j) / self.unit / self.unit) as f32;
            }
        }
    }

    fn rows_at_once(&self) -> usize {
        1
    }
}
