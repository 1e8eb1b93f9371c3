//! The speed of the sweep kernel alone.

use super::sweep::{ChangeSums, sweep};
use crate::error::Result;
use crate::graph::Graph;
use crate::graph::columns::with_lanes;
use crate::graph::operator::Operator;
use crate::graph::rows::BLOCK_ALIGN;
use crate::plaplace::batch::Batch;
use crate::plaplace::boundary::Boundary;
use crate::plaplace::problem::Problem;
use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{Task, median_seconds};

/// The time of one plain sweep at p = 3 over the first batch of columns, for the roofline.
pub fn sweep_seconds(graph: &Graph, problem: Problem, task: &Task) -> Result<f64> {
    let boundary = Boundary::new(graph, Operator::new(3.0)?, problem, task)?;
    let batch = Batch::new(&boundary, 0..problem.columns.min(F32x16::N), task);
    Ok(with_lanes!(batch.width(), V => {
        let mut field = batch.first_guess::<V>();
        let mut changes = ChangeSums::new(batch.rows(), BLOCK_ALIGN);
        median_seconds(|| sweep(batch.equations(), &mut field, V::all(0.0), V::all(1.0), &mut changes))
    }))
}
