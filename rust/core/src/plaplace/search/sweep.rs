//! One Gauss-Seidel sweep for `u = T u + payoff`: the solver's hot loop.

use crate::graph::operator::Operator;
use crate::graph::pass::Direction;
use crate::graph::rows::{Rows, Value};
use crate::plaplace::equations::Equations;
use crate::runtime::{Isa, parallel, split, vectorize};

/// The changes of a step, summed over each run of `1 << shift` nodes.
pub(in crate::plaplace) struct ChangeSums<V> {
    pub sums: Vec<V>,
    pub shift: u32,
}

impl<V: Value> ChangeSums<V> {
    /// A run has at most `bucket` nodes, which must be within the alignment of the blocks.
    pub fn new(rows: &Rows, bucket: usize) -> Self {
        let shift = bucket.ilog2();
        Self {
            sums: vec![V::all(0.0); rows.len().div_ceil(1 << shift)],
            shift,
        }
    }

    pub fn split(&mut self, rows: &Rows) -> Vec<&mut [V]> {
        let lengths = rows
            .blocks()
            .iter()
            .map(|block| block.len().div_ceil(1 << self.shift));
        split(&mut self.sums, lengths)
    }
}

/// Each lane moves by `stride` times its change, so 0 leaves it alone. Returns the largest rise and
/// the largest fall.
pub(in crate::plaplace) fn sweep<V: Value>(
    equations: Equations,
    field: &mut [V],
    payoff: V,
    stride: V,
    changes: &mut ChangeSums<V>,
) -> [V; 2] {
    // Each form has a loop of its own, so that neither takes registers from the other.
    match equations.weighted {
        Some(local) => sweep_with::<V, true>(equations, local, field, payoff, stride, changes),
        None => sweep_with::<V, false>(equations, &[], field, payoff, stride, changes),
    }
}

fn sweep_with<V: Value, const WEIGHTED: bool>(
    equations: Equations,
    local: &[Operator],
    field: &mut [V],
    payoff: V,
    stride: V,
    changes: &mut ChangeSums<V>,
) -> [V; 2] {
    let (rows, held, operator) = (equations.rows, equations.held, equations.operator);
    let shift = changes.shift;
    let largest = parallel(
        rows.pass(field).into_iter().zip(changes.split(rows)),
        |(block, changes)| {
            vectorize!(equations.simd, |isa| {
                let (mut block, operator, payoff, stride) =
                    (block, operator, isa.load(payoff), isa.load(stride));
                let (mut rise, mut fall) = (isa.all(0.0), isa.all(0.0));
                for i in block
                    .nodes(Direction::Forward)
                    .filter(|&i| held[i] != u16::MAX)
                {
                    let old = isa.load(block.get(i));
                    let step = if WEIGHTED {
                        local[i].apply(block.slopes(isa, i))
                    } else {
                        operator.apply(block.around(isa, i)) - old
                    };
                    let mut change = (step + payoff) * stride;
                    if held[i] != 0 {
                        change = change * isa.load(V::gate(held[i]));
                    }
                    block.set(i, (old + change).0);
                    let bucket = &mut changes[block.local(i) >> shift];
                    *bucket = (isa.load(*bucket) + change).0;
                    (rise, fall) = (rise.max(change), fall.min(change));
                }
                [rise.0, fall.abs().0]
            })
        },
    );
    [0, 1].map(|k| largest.iter().map(|own| own[k]).fold(V::all(0.0), V::max))
}
