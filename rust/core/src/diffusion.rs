//! Polynomials of a lazy random walk, in the Chebyshev basis.
//!
//! The walk is `M u = u + rate (P u - u)`, with a rate for each node. In this basis `k` steps of
//! diffusion need only about `√k` passes over the edges.

use crate::chebyshev::clenshaw;
use crate::error::{Result, require};
use crate::graph::Graph;
use crate::graph::columns::with_lanes;
use crate::graph::pass::Direction;
use crate::graph::rows::{Rows, Value};
use crate::runtime::lanes::Real;
use crate::runtime::{Isa, Task, parallel, vectorize};

/// `Σ coefficients[k] T_k(M) table`, to about `f32` precision if `M` has its spectrum in `[-1, 1]`.
pub fn diffuse<T: Real>(
    graph: &Graph,
    rates: &[f64],
    coefficients: &[f64],
    table: &[T],
    columns: usize,
    task: &Task,
) -> Result<Vec<T>> {
    require!(
        rates.len() == graph.n_nodes() && !coefficients.is_empty(),
        "give a rate for each node, and at least one coefficient."
    );
    let renumbered = graph.renumbered(task)?;
    let rates = renumbered.placed(rates);
    let mut result = vec![T::of(0.0); table.len()];
    for batch in renumbered.batches(table, columns)? {
        with_lanes!(batch.width(), V => {
            batch.write(&polynomial::<V>(&renumbered.walk, &rates, coefficients, &batch.read(table), task)?, &mut result)
        });
    }
    Ok(result)
}

/// The polynomial applied to one field. `rates` are by position.
pub(crate) fn polynomial<V: Value>(
    rows: &Rows,
    rates: &[f64],
    coefficients: &[f64],
    x: &[V],
    task: &Task,
) -> Result<Vec<V>> {
    let step = |coefficient: f64, factor: f64, newer: &mut [V], older: &mut [V]| {
        task.check()?;
        let blocks = rows.pass(newer).into_iter().zip(rows.split(older));
        parallel(blocks, |(block, older)| {
            vectorize!(task.simd, |isa| {
                let (coefficient, factor) = (isa.all::<V>(coefficient), isa.all(factor));
                for (i, slot) in block.nodes(Direction::Forward).zip(older) {
                    let own = isa.load(block.get(i));
                    let image = own + (block.around(isa, i).mean - own).times(rates[i]);
                    *slot = (isa.load(x[i]) * coefficient + image * factor - isa.load(*slot)).0;
                }
            });
        });
        Ok(())
    };
    let scaled_x = |coefficient| rows.field(|i| x[i] * V::all(coefficient));
    clenshaw(coefficients, scaled_x, rows.zeros(), step)
}
