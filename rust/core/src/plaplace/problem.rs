//! What the caller asks for.

/// Several problems that share their labelled nodes. Tables are row-major, `columns` wide.
#[derive(Debug, Clone, Copy)]
pub struct Problem<'a> {
    pub nodes: &'a [u32],
    /// One row for each of `nodes`.
    pub values: &'a [f64],
    pub columns: usize,
    /// A first guess with one row for each node of the graph. NaN means no guess.
    pub start: Option<&'a [f64]>,
    /// Whether the maximum and the minimum take the weights into account.
    pub weighted: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Params {
    /// From 2 to infinity.
    pub p: f64,
    /// The error to prove, as a share of the range of a column's given values.
    pub tol: f64,
    /// The most sweeps, or conjugate-gradient steps at p = 2, to spend on a column.
    pub max_iter: usize,
}
