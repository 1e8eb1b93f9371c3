//! Converts arrays and errors between Python and Rust.

use numpy::ndarray::Dimension;
use numpy::{
    Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use tugofwar_core::Error;
use tugofwar_core::graph::Csr;

pub type Vector<'py, T> = Bound<'py, PyArray1<T>>;
pub type Table<'py, T> = Bound<'py, PyArray2<T>>;
/// Offsets, columns and weights.
pub type Compressed<'py> = (Vector<'py, usize>, Vector<'py, u32>, Vector<'py, f64>);

/// A table in either precision.
#[derive(FromPyObject)]
pub enum Values<'py> {
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
}

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Cancelled => PyKeyboardInterrupt::new_err(message),
        Error::Threads(_) => PyRuntimeError::new_err(message),
        Error::TooLarge { .. } => PyMemoryError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// The array's memory. `as_slice` alone also accepts Fortran order, which would scramble rows.
pub fn slice<'a, T: Element, D: Dimension>(array: &'a PyReadonlyArray<T, D>) -> PyResult<&'a [T]> {
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the array must be C-contiguous"));
    }
    Ok(array.as_slice()?)
}

/// Hands a row-major table to NumPy without a copy.
pub fn table<T: Element>(py: Python<'_>, values: Vec<T>, width: usize) -> PyResult<Table<'_, T>> {
    let rows = values.len() / width;
    PyArray1::from_vec(py, values).reshape([rows, width])
}

pub fn compressed<'py>(py: Python<'py>, matrix: &Csr) -> Compressed<'py> {
    (
        PyArray1::from_slice(py, matrix.offsets()),
        PyArray1::from_slice(py, matrix.columns()),
        PyArray1::from_slice(py, matrix.weights()),
    )
}

/// The value that goes by `name` among the `options` of an argument.
pub fn choose<T: Copy>(argument: &str, name: &str, options: &[(&str, T)]) -> PyResult<T> {
    options
        .iter()
        .find(|option| option.0 == name)
        .map(|option| option.1)
        .ok_or_else(|| {
            let names: Vec<_> = options.iter().map(|option| option.0).collect();
            PyValueError::new_err(format!(
                "{argument} is {name:?}, but must be one of {names:?}."
            ))
        })
}
