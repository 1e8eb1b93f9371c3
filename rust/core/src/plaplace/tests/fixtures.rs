//! Graphs and problems for the tests.

use rand::RngExt;

use crate::graph::operator::Operator;
use crate::graph::rows::Value;
use crate::graph::{Csr, Graph, Symmetrize};
use crate::plaplace::batch::Batch;
use crate::plaplace::boundary::Boundary;
use crate::plaplace::certificate::{ScaledBound, Side};
use crate::plaplace::problem::Problem;
use crate::runtime::{Stream, Task, stream};

pub const POWERS: [f64; 7] = [2.0, 2.000_000_1, 2.5, 3.0, 7.3, 1e17, f64::INFINITY];
pub const SIDES: [Side; 2] = [Side::Lower, Side::Upper];

pub fn random() -> Stream {
    let seed = std::env::var("TUGOFWAR_SEED").map_or(0, |seed| seed.parse().unwrap());
    stream(seed, 0)
}

pub fn pick<T: Copy>(options: &[T], random: &mut Stream) -> T {
    options[random.random_range(0..options.len())]
}

/// Weights of one kind, chosen at random among those that strain the rounding.
pub fn awkward_weights(count: usize, random: &mut Stream) -> Vec<f64> {
    let kind = random.random_range(0..6);
    let weight = |index| match kind {
        0 => 0.1,
        1 => random.random_range(0.1..1.0),
        2 => 10_f64.powf(random.random_range(-300.0..300.0)),
        // Each small weight is lost when it is added to the large one.
        3 if index == 0 => 1.0,
        3 => 0.49 * f64::EPSILON,
        4 => f64::MAX * random.random_range(0.5..1.0),
        _ => f64::from_bits(random.random_range(1..100)),
    };
    (0..count).map(weight).collect()
}

pub fn graph(n: usize, edges: &[(u32, u32)], weights: &[f64]) -> Graph {
    let ((rows, columns), task): ((Vec<_>, Vec<_>), _) =
        (edges.iter().copied().unzip(), Task::default());
    let matrix = Csr::from_entries(n, &rows, &columns, weights, &task).unwrap();
    Graph::new(matrix, Symmetrize::Max, &task).unwrap()
}

/// Node 0, joined to one leaf for each weight.
pub fn star(weights: &[f64]) -> Graph {
    let edges: Vec<_> = (1..=weights.len() as u32).map(|leaf| (0, leaf)).collect();
    graph(weights.len() + 1, &edges, weights)
}

/// Calls `test` with the batch of all the columns of `values`.
pub fn with_batch<R>(
    graph: &Graph,
    p: f64,
    (nodes, values): (&[u32], &[f64]),
    task: &Task,
    test: impl FnOnce(&Batch) -> R,
) -> R {
    let problem = Problem {
        nodes,
        values,
        columns: values.len() / nodes.len(),
        start: None,
        weighted: false,
    };
    let boundary = Boundary::new(graph, Operator::new(p).unwrap(), problem, task).unwrap();
    test(&Batch::new(&boundary, 0..problem.columns, task))
}

/// The field `value(node, lane)`, after its check.
pub fn checked<'a, V: Value>(
    batch: &'a Batch,
    side: Side,
    value: impl Fn(usize, usize) -> f64 + Sync,
) -> ScaledBound<'a, V> {
    let order = &batch.boundary().renumbered.order;
    let at = |place: usize| V::from_fn(|lane| value(order[place] as usize, lane));
    let mut bound = ScaledBound::new(batch, side, batch.rows().field(at));
    bound.check(u16::MAX);
    bound
}
