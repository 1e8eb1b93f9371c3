//! Undirected weighted graphs.
//!
//! Three words recur in the solvers. A *field* holds a value for each node. A value has up to 16
//! *lanes*, one for each column that is being solved. A *ghost* is a copy of a node's value that
//! other threads read during a pass; `rows` explains why.

pub(crate) mod columns;
mod csr;
pub(crate) mod hierarchy;
mod merging;
pub(crate) mod operator;
mod ordering;
pub(crate) mod pass;
pub(crate) mod renumbered;
pub(crate) mod rows;
mod sbm;
mod symmetrize;
mod undirected;

pub(crate) use csr::check_node_count;
pub use csr::{Csr, MAX_NODES};
pub use sbm::block_model;
pub use symmetrize::Symmetrize;
pub use undirected::Graph;
