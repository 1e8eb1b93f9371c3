//! Places in the plane for a graph's nodes.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::convert::{Table, slice, table};
use crate::graph::Graph;
use crate::runner::Runner;

#[pyfunction]
pub fn layout<'py>(
    graph: &Graph,
    start: PyReadonlyArray1<'py, f32>,
    epochs: usize,
    runner: &Runner,
) -> PyResult<Table<'py, f32>> {
    let (py, start) = (start.py(), slice(&start)?);
    let found = runner.run(py, |task| {
        tugofwar_core::layout::layout(&graph.0, start, epochs, task)
    })?;
    table(py, found, 2)
}
