//! Diffusion.

use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tugofwar_core::diffusion;
use tugofwar_core::runtime::Real;

use crate::convert::{Values, slice, table};
use crate::graph::Graph;
use crate::runner::Runner;

/// The result has the precision of `values`.
#[pyfunction]
pub fn diffuse<'py>(
    graph: &Graph,
    rates: PyReadonlyArray1<f64>,
    coefficients: PyReadonlyArray1<f64>,
    values: Values<'py>,
    runner: &Runner,
) -> PyResult<Bound<'py, PyAny>> {
    let (rates, coefficients) = (slice(&rates)?, slice(&coefficients)?);
    match values {
        Values::F32(values) => run(graph, rates, coefficients, &values, runner),
        Values::F64(values) => run(graph, rates, coefficients, &values, runner),
    }
}

fn run<'py, T: Real + Element>(
    graph: &Graph,
    rates: &[f64],
    coefficients: &[f64],
    values: &PyReadonlyArray2<'py, T>,
    runner: &Runner,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, columns, values) = (values.py(), values.shape()[1], slice(values)?);
    let found = runner.run(py, |task| {
        diffusion::diffuse(&graph.0, rates, coefficients, values, columns, task)
    })?;
    table(py, found, columns).map(Bound::into_any)
}
