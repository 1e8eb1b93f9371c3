//! One part of a graph that is spread over several processes.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tugofwar_core::graph::Csr;
use tugofwar_core::plaplace;

use crate::convert::{Table, slice, table};
use crate::runner::Runner;

#[pyclass(frozen, module = "tugofwar._core")]
pub struct Part(plaplace::Part);

#[pymethods]
impl Part {
    #[new]
    fn new(
        offsets: PyReadonlyArray1<usize>,
        columns: PyReadonlyArray1<u32>,
        weights: PyReadonlyArray1<f64>,
        free: PyReadonlyArray1<bool>,
        params: (f64, Option<f64>),
        runner: &Runner,
    ) -> PyResult<Self> {
        let (py, free) = (free.py(), slice(&free)?);
        let (offsets, columns, weights) = (slice(&offsets)?, slice(&columns)?, slice(&weights)?);
        let made = runner.run(py, |task| {
            let matrix = Csr::new(offsets.to_vec(), columns.to_vec(), weights.to_vec())?;
            plaplace::Part::new(&matrix, free, params.0, params.1, task)
        });
        made.map(Self)
    }

    fn swept<'py>(
        &self,
        values: PyReadonlyArray2<'py, f64>,
        payoffs: Vec<f64>,
        sweeps: usize,
        runner: &Runner,
    ) -> PyResult<Table<'py, f64>> {
        let (py, values) = (values.py(), slice(&values)?);
        let found = runner.run(py, |task| self.0.swept(values, &payoffs, sweeps, task))?;
        table(py, found, payoffs.len())
    }

    fn residuals<'py>(
        &self,
        values: PyReadonlyArray2<'py, f64>,
        runner: &Runner,
    ) -> PyResult<Table<'py, f64>> {
        let (py, columns, values) = (values.py(), values.shape()[1], slice(&values)?);
        table(
            py,
            runner.run(py, |task| self.0.residuals(values, columns, task))?,
            columns,
        )
    }

    fn check(
        &self,
        values: PyReadonlyArray2<f64>,
        is_upper: bool,
        runner: &Runner,
    ) -> PyResult<Vec<bool>> {
        let (py, columns, values) = (values.py(), values.shape()[1], slice(&values)?);
        runner.run(py, |task| self.0.check(values, columns, is_upper, task))
    }
}
