//! Neighbour search.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tugofwar_core::neighbors::{self, Features, Method, Metric, Neighbors, Params};

use crate::convert::{Compressed, Table, Values, choose, compressed, exception, slice, table};
use crate::runner::Runner;

const METRICS: &[(&str, Metric)] = &[("euclidean", Metric::Euclidean), ("cosine", Metric::Cosine)];
const METHODS: &[(&str, Method)] = &[
    ("auto", Method::Auto),
    ("exact", Method::Exact),
    ("approximate", Method::Approximate),
];

#[derive(FromPyObject)]
pub enum Input<'py> {
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
    Sparse(
        PyReadonlyArray1<'py, usize>,
        PyReadonlyArray1<'py, u32>,
        PyReadonlyArray1<'py, f64>,
        usize,
    ),
}

impl Input<'_> {
    fn features(&self) -> PyResult<Features<'_>> {
        let (storage, width) = match self {
            Self::F32(array) => (neighbors::Storage::F32(slice(array)?), array.shape()[1]),
            Self::F64(array) => (neighbors::Storage::F64(slice(array)?), array.shape()[1]),
            Self::Sparse(offsets, columns, values, width) => (
                neighbors::Storage::Sparse {
                    offsets: slice(offsets)?,
                    columns: slice(columns)?,
                    values: slice(values)?,
                },
                *width,
            ),
        };
        Features::new(storage, width).map_err(exception)
    }
}

/// Indices, distances and the estimated recall.
type Lists<'py> = (Table<'py, u32>, Table<'py, f64>, Option<f64>);

fn lists(py: Python<'_>, found: Neighbors, k: usize) -> PyResult<Lists<'_>> {
    Ok((
        table(py, found.indices, k)?,
        table(py, found.distances, k)?,
        found.recall,
    ))
}

/// It holds none of the rows, so each method takes the table that it was made from.
#[pyclass(frozen, module = "tugofwar._core")]
pub struct Index(neighbors::Index, Params);

#[pymethods]
impl Index {
    #[new]
    fn new(
        py: Python<'_>,
        data: Input,
        k: usize,
        metric: &str,
        method: &str,
        seed: u64,
        runner: &Runner,
    ) -> PyResult<Self> {
        let params = Params {
            k,
            metric: choose("metric", metric, METRICS)?,
            method: choose("method", method, METHODS)?,
            seed,
        };
        let data = data.features()?;
        Ok(Self(
            runner.run(py, |task| neighbors::Index::new(data, params, task))?,
            params,
        ))
    }

    fn neighbors<'py>(
        &self,
        py: Python<'py>,
        data: Input,
        runner: &Runner,
    ) -> PyResult<Lists<'py>> {
        let data = data.features()?;
        lists(
            py,
            runner.run(py, |task| self.0.neighbors(data, task))?,
            self.1.k,
        )
    }

    fn query<'py>(
        &self,
        py: Python<'py>,
        data: Input,
        queries: Input,
        runner: &Runner,
    ) -> PyResult<Option<Lists<'py>>> {
        let (data, queries) = (data.features()?, queries.features()?);
        let found = runner.run(py, |task| self.0.query(data, queries, task))?;
        found.map(|found| lists(py, found, self.1.k)).transpose()
    }
}

#[pyfunction]
pub fn query<'py>(
    py: Python<'py>,
    data: Input,
    queries: Input,
    k: usize,
    metric: &str,
    distinct: bool,
    runner: &Runner,
) -> PyResult<Lists<'py>> {
    let (data, queries, metric) = (
        data.features()?,
        queries.features()?,
        choose("metric", metric, METRICS)?,
    );
    lists(
        py,
        runner.run(py, |task| {
            neighbors::query(data, queries, k, metric, distinct, task)
        })?,
        k,
    )
}

#[pyfunction]
pub fn within<'py>(
    py: Python<'py>,
    data: Input,
    epsilon: f64,
    metric: &str,
    runner: &Runner,
) -> PyResult<Compressed<'py>> {
    let (data, metric) = (data.features()?, choose("metric", metric, METRICS)?);
    Ok(compressed(
        py,
        &runner.run(py, |task| neighbors::within(data, epsilon, metric, task))?,
    ))
}

#[pyfunction]
pub fn places<'py>(
    py: Python<'py>,
    data: Values,
    directions: PyReadonlyArray2<f64>,
    runner: &Runner,
) -> PyResult<Table<'py, f64>> {
    let directions = slice(&directions)?;
    let found = match &data {
        Values::F32(rows) => slice(rows)
            .and_then(|rows| runner.run(py, |task| neighbors::places(rows, directions, task))),
        Values::F64(rows) => slice(rows)
            .and_then(|rows| runner.run(py, |task| neighbors::places(rows, directions, task))),
    };
    table(py, found?, neighbors::DIRECTIONS)
}
