//! One part of a graph that is spread over several processes.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tugofwar_core::graph::Csr;
use tugofwar_core::plaplace;

use crate::convert::{Values, slice, table};
use crate::runner::Runner;

/// Runs `$call` on a table of either precision, and gives a table of the same.
macro_rules! in_its_precision {
    ($py:ident, $runner:ident, $values:ident, |$own:ident, $columns:pat_param, $task:ident| $call:expr) => {
        match &$values {
            Values::F32(array) => in_its_precision!(@ $py, $runner, array, $own, $columns, $task, $call),
            Values::F64(array) => in_its_precision!(@ $py, $runner, array, $own, $columns, $task, $call),
        }
    };
    (@ $py:ident, $runner:ident, $array:ident, $own:ident, $columns:pat_param, $task:ident, $call:expr) => {{
        let (width, $own) = ($array.shape()[1], slice($array)?);
        let $columns = width;
        Ok(table($py, $runner.run($py, |$task| $call)?, width)?.into_any())
    }};
}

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
        py: Python<'py>,
        values: Values<'py>,
        payoffs: Vec<f64>,
        sweeps: usize,
        runner: &Runner,
    ) -> PyResult<Bound<'py, PyAny>> {
        in_its_precision!(py, runner, values, |own, _, task| self
            .0
            .swept(own, &payoffs, sweeps, task))
    }

    fn residuals<'py>(
        &self,
        py: Python<'py>,
        values: Values<'py>,
        runner: &Runner,
    ) -> PyResult<Bound<'py, PyAny>> {
        in_its_precision!(py, runner, values, |own, columns, task| self
            .0
            .residuals(own, columns, task))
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
