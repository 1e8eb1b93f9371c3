//! Graphs.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use tugofwar_core::graph::{self, Csr, Symmetrize};

use crate::convert::{Compressed, Vector, choose, compressed, slice};
use crate::runner::Runner;

const RULES: &[(&str, Symmetrize)] = &[
    ("require", Symmetrize::Require),
    ("max", Symmetrize::Max),
    ("mean", Symmetrize::Mean),
    ("mutual", Symmetrize::Mutual),
];

#[pyclass(frozen, module = "tugofwar._core")]
pub struct Graph(pub graph::Graph);

#[pymethods]
impl Graph {
    #[staticmethod]
    fn from_rows(
        py: Python<'_>,
        offsets: PyReadonlyArray1<usize>,
        columns: PyReadonlyArray1<u32>,
        weights: PyReadonlyArray1<f64>,
        rule: &str,
        runner: &Runner,
    ) -> PyResult<Self> {
        let (offsets, columns, weights) = (slice(&offsets)?, slice(&columns)?, slice(&weights)?);
        let rule = choose("symmetrize", rule, RULES)?;
        runner.run(py, |task| {
            let matrix = Csr::new(offsets.to_vec(), columns.to_vec(), weights.to_vec())?;
            graph::Graph::new(matrix, rule, task).map(Self)
        })
    }

    #[staticmethod]
    fn from_entries(
        py: Python<'_>,
        n: usize,
        rows: PyReadonlyArray1<u32>,
        columns: PyReadonlyArray1<u32>,
        weights: PyReadonlyArray1<f64>,
        rule: &str,
        runner: &Runner,
    ) -> PyResult<Self> {
        let (rows, columns, weights) = (slice(&rows)?, slice(&columns)?, slice(&weights)?);
        let rule = choose("symmetrize", rule, RULES)?;
        runner.run(py, |task| {
            graph::Graph::new(
                Csr::from_entries(n, rows, columns, weights, task)?,
                rule,
                task,
            )
            .map(Self)
        })
    }

    fn reweighted(
        &self,
        py: Python<'_>,
        weights: PyReadonlyArray1<f64>,
        runner: &Runner,
    ) -> PyResult<Self> {
        let weights = slice(&weights)?;
        runner.run(py, |task| {
            self.0.reweighted(weights.to_vec(), task).map(Self)
        })
    }

    #[getter]
    fn n_nodes(&self) -> usize {
        self.0.n_nodes()
    }

    #[getter]
    fn n_edges(&self) -> usize {
        self.0.n_edges()
    }

    fn equals(&self, other: &Self) -> bool {
        self.0.matrix() == other.0.matrix()
    }

    fn largest_weight(&self, py: Python<'_>, runner: &Runner) -> PyResult<f64> {
        runner.run(py, |_| Ok(self.0.largest_weight()))
    }

    fn degrees<'py>(&self, py: Python<'py>, runner: &Runner) -> PyResult<Vector<'py, f64>> {
        let found = runner.run(py, |_| Ok(self.0.degrees()))?;
        Ok(PyArray1::from_vec(py, found))
    }

    fn groups<'py>(
        &self,
        py: Python<'py>,
        least: usize,
        runner: &Runner,
    ) -> PyResult<Vector<'py, u32>> {
        let found = runner.run(py, |task| self.0.groups(least, task))?;
        Ok(PyArray1::from_vec(py, found))
    }

    fn merged(
        &self,
        py: Python<'_>,
        groups: PyReadonlyArray1<u32>,
        runner: &Runner,
    ) -> PyResult<Self> {
        let groups = slice(&groups)?;
        runner.run(py, |task| self.0.merged(groups, task).map(Self))
    }

    fn rows<'py>(&self, py: Python<'py>) -> Compressed<'py> {
        compressed(py, self.0.matrix())
    }

    fn components<'py>(&self, py: Python<'py>, runner: &Runner) -> PyResult<Vector<'py, u32>> {
        Ok(PyArray1::from_vec(
            py,
            runner.run(py, |task| self.0.components(task))?,
        ))
    }
}

#[pyfunction]
pub fn block_model(
    py: Python<'_>,
    sizes: Vec<usize>,
    within: f64,
    between: f64,
    seed: u64,
    runner: &Runner,
) -> PyResult<Graph> {
    runner.run(py, |task| {
        graph::block_model(&sizes, within, between, seed, task).map(Graph)
    })
}
