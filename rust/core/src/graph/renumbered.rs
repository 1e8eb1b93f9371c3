//! The solvers' copy of a graph: renumbered for locality, with each row scaled to sum to 1.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::csr::Csr;
use super::hierarchy::{Hierarchy, Weights};
use super::ordering::{Ordering, locality_order};
use super::rows::Rows;
use crate::error::Result;
use crate::runtime::Task;

#[derive(Debug)]
pub(crate) struct RenumberedGraph {
    /// The user's node at each position.
    pub order: Vec<u32>,
    /// The position of each of the user's nodes.
    pub position: Vec<u32>,
    /// The connected component at each position. The numbers are in rising order.
    pub component: Vec<u32>,
    /// The random walk: weights divided by degrees.
    pub walk: Rows,
    /// The degree at each position, in units of the graph's largest weight.
    pub degree: Vec<f64>,
    hierarchies: [OnceLock<Hierarchy>; 2],
}

impl RenumberedGraph {
    pub(super) fn new(matrix: &Csr, task: &Task) -> Result<Self> {
        Self::ordered(matrix, locality_order(matrix, task)?, task)
    }

    /// Renumbers a matrix with the same edges as this one, reusing the order.
    pub(super) fn reweighted(&self, matrix: &Csr, task: &Task) -> Result<Self> {
        Self::ordered(
            matrix,
            Ordering {
                order: self.order.clone(),
                component: self.component.clone(),
            },
            task,
        )
    }

    fn ordered(matrix: &Csr, Ordering { order, component }: Ordering, task: &Task) -> Result<Self> {
        let mut position = vec![0; order.len()];
        for (place, &node) in order.iter().enumerate() {
            position[node as usize] = place as u32;
        }
        let scales: Vec<(f64, f64)> = (0..order.len())
            .into_par_iter()
            .map(|node| row_scale(matrix.row_weights(node)))
            .collect();
        let unit = scales
            .iter()
            .fold(f64::from_bits(1), |unit, scale| unit.max(scale.0));
        let degree = order
            .iter()
            .map(|&node| relative_degree(scales[node as usize], unit))
            .collect();
        let walk = Rows::new(order.len(), task, |place| {
            let node = order[place] as usize;
            let ((largest, sum), position) = (scales[node], &position);
            let share = 1.0 / sum;
            matrix
                .row(node)
                .map(move |(j, w)| (position[j as usize], w / largest * share))
        })?;
        Ok(Self {
            order,
            position,
            component,
            walk,
            degree,
            hierarchies: Default::default(),
        })
    }

    /// The coarser levels, made on first use.
    pub fn hierarchy(&self, weights: Weights, task: &Task) -> Result<&Hierarchy> {
        let cell = &self.hierarchies[weights as usize];
        if let Some(hierarchy) = cell.get() {
            return Ok(hierarchy);
        }
        // Built outside the cell: waiting on it from a rayon worker or across a fork can hang.
        let hierarchy = Hierarchy::new(&self.walk, &self.degree, weights, task)?;
        Ok(cell.get_or_init(|| hierarchy))
    }

    /// A value for each of the user's nodes, at its position.
    pub fn placed<T: Copy + Send + Sync>(&self, values: &[T]) -> Vec<T> {
        self.order
            .iter()
            .map(|&node| values[node as usize])
            .collect()
    }

    pub fn n_components(&self) -> usize {
        self.component.last().map_or(0, |&last| last as usize + 1)
    }
}

/// A row's largest weight, and its sum in that unit, which cannot overflow.
pub(crate) fn row_scale(weights: &[f64]) -> (f64, f64) {
    let largest = fold(weights, |weight| weight, |a, b| if b > a { b } else { a });
    (
        largest,
        fold(weights, |weight| weight / largest, |a, b| a + b),
    )
}

pub(crate) fn relative_degree((largest, sum): (f64, f64), unit: f64) -> f64 {
    (largest / unit * sum).max(f64::MIN_POSITIVE)
}

/// Folds the mapped values, starting from 0. Four independent accumulators let the processor
/// overlap the operations.
fn fold(values: &[f64], map: impl Fn(f64) -> f64, join: impl Fn(f64, f64) -> f64) -> f64 {
    let (groups, rest) = values.as_chunks::<4>();
    let chains = groups.iter().fold([0.0; 4], |chains, group| {
        std::array::from_fn(|k| join(chains[k], map(group[k])))
    });
    rest.iter()
        .map(|&value| map(value))
        .chain(chains)
        .fold(0.0, &join)
}
