//! Fingerprints of arrays.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::convert::slice;
use crate::runner::Runner;

#[pyfunction]
pub fn fingerprint(py: Python<'_>, data: PyReadonlyArray1<u8>, runner: &Runner) -> PyResult<u64> {
    let bytes = slice(&data)?;
    runner.run(py, |_| Ok(tugofwar_core::fingerprint::fingerprint(bytes)))
}
