//! The p-Laplace solver.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tugofwar_core::plaplace::{self, Params, Problem};

use crate::convert::{Table, Vector, slice, table};
use crate::graph::Graph;
use crate::runner::Runner;

#[derive(IntoPyObject)]
pub struct Solution<'py> {
    values: Table<'py, f64>,
    lower: Table<'py, f64>,
    upper: Table<'py, f64>,
    error_bound: Vector<'py, f64>,
    converged: bool,
    reachable: Vector<'py, bool>,
    iterations: usize,
}

#[pyfunction]
pub fn solve<'py>(
    py: Python<'py>,
    graph: &Graph,
    nodes: PyReadonlyArray1<u32>,
    values: PyReadonlyArray2<f64>,
    start: Option<PyReadonlyArray2<f64>>,
    params: (f64, bool, f64, usize),
    runner: &Runner,
) -> PyResult<Solution<'py>> {
    let (columns, (p, weighted, tol, max_iter)) = (values.shape()[1], params);
    let start = start.as_ref().map(slice).transpose()?;
    let problem = Problem {
        nodes: slice(&nodes)?,
        values: slice(&values)?,
        columns,
        start,
        weighted,
    };
    let found = runner.run(py, |task| {
        plaplace::solve(&graph.0, problem, Params { p, tol, max_iter }, task)
    })?;
    let tables = found.bounds.into_tables();
    Ok(Solution {
        values: table(py, tables.values, columns)?,
        lower: table(py, tables.lower, columns)?,
        upper: table(py, tables.upper, columns)?,
        error_bound: PyArray1::from_vec(py, tables.error_bound),
        converged: found.converged,
        reachable: PyArray1::from_vec(py, tables.reachable),
        iterations: found.iterations,
    })
}
