//! All that a sweep or a check needs, whether of a whole graph or of one part.

use crate::graph::operator::Operator;
use crate::graph::pass::Block;
use crate::graph::rows::{Rows, Value};
use crate::runtime::{Isa, Reg, Simd};

#[derive(Clone, Copy)]
pub(super) struct Equations<'a> {
    pub rows: &'a Rows,
    /// At each node, the lanes whose value is fixed.
    pub held: &'a [u16],
    pub operator: Operator,
    /// For the weighted form, what a sweep applies at each node. Only that form reads `degree`.
    pub weighted: Option<&'a [Operator]>,
    pub degree: &'a [f64],
    pub simd: Simd,
}

impl Equations<'_> {
    /// What a sweep with no payoff would add to a node.
    #[inline(always)]
    pub fn change<V: Value, I: Isa>(self, block: &Block<V>, isa: I, i: usize) -> Reg<V, I> {
        match self.weighted {
            Some(local) => local[i].apply(block.slopes(isa, i)),
            None => self.operator.apply(block.around(isa, i)) - isa.load(block.get(i)),
        }
    }
}
