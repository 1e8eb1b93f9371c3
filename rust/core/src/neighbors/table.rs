//! The result of a search.

use super::collect::Found;
use super::features::ScaledFeatures;
use crate::runtime::parallel;

/// `k` neighbours for each query, the nearest first.
#[derive(Debug, Clone)]
pub struct Neighbors {
    pub indices: Vec<u32>,
    pub distances: Vec<f64>,
    /// After an approximate search, the share of true neighbours found for a random sample.
    pub recall: Option<f64>,
}

/// Where fewer than `k` points qualify, this index stands in, at an infinite distance.
pub const MISSING: u32 = u32::MAX;

impl Neighbors {
    pub(super) fn new(features: &ScaledFeatures, mut found: Vec<Vec<Found>>, k: usize) -> Self {
        const STEP: usize = 1024;
        let (mut indices, mut distances) = (
            vec![MISSING; found.len() * k],
            vec![f64::INFINITY; found.len() * k],
        );
        let slots = indices
            .chunks_mut(STEP * k)
            .zip(distances.chunks_mut(STEP * k));
        parallel(
            found.chunks_mut(STEP).zip(slots),
            |(rows, (indices, distances))| {
                for (row, found) in rows.iter_mut().enumerate() {
                    for (slot, found) in (row * k..).zip(std::mem::take(found)) {
                        (indices[slot], distances[slot]) =
                            (found.index, found.squared.sqrt() / features.unit());
                    }
                }
            },
        );
        Self {
            indices,
            distances,
            recall: None,
        }
    }
}
