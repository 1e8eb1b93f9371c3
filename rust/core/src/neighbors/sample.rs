//! A few random points with their exact neighbours, by which an approximate search steers itself.

use rand::seq::index;

use super::collect::{Found, Nearest};
use super::features::ScaledFeatures;
use super::scan;
use super::sketch::Sketch;
use crate::error::Result;
use crate::runtime::{Task, stream};

const SIZE: usize = 192;

pub(super) struct Sample {
    pub points: Vec<u32>,
    pub truth: Vec<Vec<Found>>,
    /// The distance from each point to its last neighbour.
    pub radii: Vec<f64>,
    pub k: usize,
    /// Whether the sketch is too rough to tell the neighbours of more than a few points apart.
    pub is_too_rough: bool,
}

impl Sample {
    pub fn new(
        features: &ScaledFeatures,
        sketch: &dyn Sketch,
        k: usize,
        seed: u64,
        task: &Task,
    ) -> Result<Self> {
        let points = index::sample(&mut stream(seed, 0), features.n(), SIZE.min(features.n()));
        let points: Vec<_> = points.iter().map(|i| i as u32).collect();
        let truth = scan::search(
            features,
            sketch,
            &points,
            || Nearest::new(k, false),
            task,
            0.1,
        )?;
        let radii: Vec<_> = truth
            .iter()
            .map(|found| found[k - 1].squared.sqrt())
            .collect();
        let too_rough = |&(&i, &radius): &(&u32, &f64)| {
            radius > 0.0 && f64::from(sketch.slack()[i as usize]) * sketch.unit() > 0.2 * radius
        };
        Ok(Self {
            is_too_rough: 50 * points.iter().zip(&radii).filter(too_rough).count() > points.len(),
            points,
            truth,
            radii,
            k,
        })
    }

    /// The share of the neighbours `found` for the points that are as near as the true ones.
    pub fn recall(&self, found: &[Vec<Found>]) -> f64 {
        let hits = |(found, radius): (&Vec<Found>, &f64)| {
            found
                .iter()
                .filter(|found| found.squared.sqrt() <= radius * 1.000001)
                .count()
        };
        found.iter().zip(&self.radii).map(hits).sum::<usize>() as f64
            / (self.k * self.points.len()) as f64
    }
}
