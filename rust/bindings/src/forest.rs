//! Forests of decision trees.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tugofwar_core::forest::{self, Forest, ForestParams, Targets};

use crate::convert::{Table, Vector, slice, table};
use crate::runner::Runner;

/// The fields of a `Forest`, in their order.
type Arrays<U, F> = (U, U, F, U, U, U, F);
type Grown<'py> = (Arrays<Vector<'py, u32>, Vector<'py, f32>>, Vector<'py, f64>);

#[pyfunction]
pub fn grow_forest<'py>(
    py: Python<'py>,
    columns: PyReadonlyArray2<f32>,
    targets: (
        PyReadonlyArray1<u32>,
        PyReadonlyArray1<f32>,
        PyReadonlyArray1<f32>,
        usize,
    ),
    params: (usize, usize, bool, bool, usize, u64),
    runner: &Runner,
) -> PyResult<Grown<'py>> {
    let targets = Targets {
        outputs: slice(&targets.0)?,
        amounts: slice(&targets.1)?,
        weights: slice(&targets.2)?,
        n_outputs: targets.3,
    };
    let params = ForestParams {
        n_trees: params.0,
        n_candidates: params.1,
        random_thresholds: params.2,
        bootstrap: params.3,
        min_leaf_rows: params.4,
        seed: params.5,
    };
    let columns = slice(&columns)?;
    let (forest, gains) = runner.run(py, |task| forest::grow(columns, targets, params, task))?;
    let arrays = (
        PyArray1::from_vec(py, forest.roots),
        PyArray1::from_vec(py, forest.columns),
        PyArray1::from_vec(py, forest.thresholds),
        PyArray1::from_vec(py, forest.firsts),
        PyArray1::from_vec(py, forest.ends),
        PyArray1::from_vec(py, forest.outputs),
        PyArray1::from_vec(py, forest.means),
    );
    Ok((arrays, PyArray1::from_vec(py, gains)))
}

#[pyfunction]
pub fn predict_forest<'py>(
    py: Python<'py>,
    arrays: Arrays<PyReadonlyArray1<u32>, PyReadonlyArray1<f32>>,
    rows: PyReadonlyArray2<f32>,
    n_outputs: usize,
    runner: &Runner,
) -> PyResult<Table<'py, f32>> {
    let forest = Forest {
        roots: arrays.0.to_vec()?,
        columns: arrays.1.to_vec()?,
        thresholds: arrays.2.to_vec()?,
        firsts: arrays.3.to_vec()?,
        ends: arrays.4.to_vec()?,
        outputs: arrays.5.to_vec()?,
        means: arrays.6.to_vec()?,
    };
    let (width, rows) = (rows.shape()[1], slice(&rows)?);
    let means = runner.run(py, |task| {
        forest::predict(&forest, rows, width, n_outputs, task)
    })?;
    table(py, means, n_outputs)
}
