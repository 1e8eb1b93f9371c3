//! Measurements for the roofline benchmark.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tugofwar_core::plaplace::{self, Problem};
use tugofwar_core::probe;

use crate::convert::slice;
use crate::graph::Graph;
use crate::runner::Runner;

#[derive(IntoPyObject)]
pub struct Limits {
    streaming: f64,
    scattered: f64,
    arithmetic: f64,
    products: f64,
}

#[pyfunction]
pub fn limits(py: Python<'_>, size: u32, runner: &Runner) -> PyResult<Limits> {
    runner.run(py, |task| {
        Ok(Limits {
            streaming: probe::streaming(size as usize, task),
            scattered: probe::scattered(size as usize),
            arithmetic: probe::arithmetic(task),
            products: probe::products(task),
        })
    })
}

#[pyfunction]
pub fn sweep_seconds(
    py: Python<'_>,
    graph: &Graph,
    nodes: PyReadonlyArray1<u32>,
    values: PyReadonlyArray2<f64>,
    runner: &Runner,
) -> PyResult<f64> {
    let problem = Problem {
        nodes: slice(&nodes)?,
        values: slice(&values)?,
        columns: values.shape()[1],
        start: None,
        weighted: false,
    };
    runner.run(py, |task| plaplace::sweep_seconds(&graph.0, problem, task))
}
