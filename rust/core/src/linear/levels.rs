//! The graph's hierarchy, with the held nodes of one problem added.
//!
//! A held node absorbs the random walk, so its degree is added to its aggregate's absorption. That
//! only changes the diagonals, so every problem shares the graph's coarse edges.

use super::direct::Direct;
use super::level::Level;
use crate::graph::hierarchy::{Coarse, Hierarchy};
use crate::graph::rows::Rows;

struct Diagonal {
    mass: Vec<f64>,
    free: Vec<bool>,
    survival: Vec<f64>,
    absorption: Vec<f64>,
}

impl Diagonal {
    fn new(fine: Level, coarse: &Coarse) -> Self {
        let n = coarse.rows.len();
        let (mut free, mut absorption) = (vec![false; n], vec![0.0; n]);
        for a in 0..n {
            for &i in coarse.members(a) {
                let i = i as usize;
                free[a] |= fine.free[i];
                absorption[a] += if fine.free[i] {
                    fine.absorption(i)
                } else {
                    fine.mass[i] * fine.survival(i)
                };
            }
            // A whole component that absorbs nothing has no equation left.
            free[a] &= coarse.degree[a] + absorption[a] > 0.0;
        }
        let mass: Vec<_> = (0..n)
            .map(|a| (coarse.degree[a] + absorption[a]).max(f64::MIN_POSITIVE))
            .collect();
        let survival = (0..n).map(|a| coarse.degree[a] / mass[a]).collect();
        Self {
            mass,
            free,
            survival,
            absorption,
        }
    }
}

pub(crate) struct Levels<'a> {
    walk: &'a Rows,
    degree: &'a [f64],
    free: Vec<bool>,
    pub coarse: &'a [Coarse],
    diagonals: Vec<Diagonal>,
    pub(super) direct: Direct,
}

impl<'a> Levels<'a> {
    pub fn new(walk: &'a Rows, hierarchy: &'a Hierarchy, free: Vec<bool>) -> Self {
        let coarse = &hierarchy.levels[..];
        let mut levels = Self {
            walk,
            degree: &hierarchy.degree,
            free,
            coarse,
            diagonals: Vec::new(),
            direct: Direct::default(),
        };
        for (depth, coarse) in coarse.iter().enumerate() {
            levels
                .diagonals
                .push(Diagonal::new(levels.at(depth), coarse));
        }
        levels.direct = Direct::new(levels.at(coarse.len()));
        levels
    }

    /// Depth 0 is the graph itself.
    pub(super) fn at(&self, depth: usize) -> Level<'_> {
        let Some(index) = depth.checked_sub(1) else {
            return Level {
                rows: self.walk,
                mass: self.degree,
                free: &self.free,
                survival: &[],
                absorption: &[],
            };
        };
        let Diagonal {
            mass,
            free,
            survival,
            absorption,
        } = &self.diagonals[index];
        Level {
            rows: &self.coarse[index].rows,
            mass,
            free,
            survival,
            absorption,
        }
    }
}
