//! The check of the weighted form, against exact arithmetic.

use num_traits::Signed;
use rand::RngExt;

use super::exact::{exact, weighted_change};
use super::fixtures::{POWERS, SIDES, awkward_weights, checked, graph, pick, random};
use crate::graph::operator::Operator;
use crate::graph::rows::Value;
use crate::plaplace::batch::Batch;
use crate::plaplace::boundary::Boundary;
use crate::plaplace::problem::Problem;
use crate::runtime::lanes::{F64x1, F64x4};
use crate::runtime::{Stream, Task};

/// Finds by bisection where the check turns at the hub of a star. One more edge may be the heaviest.
fn probe<V: Value>(p: f64, degree: u32, random: &mut Stream) {
    let edges = Vec::from_iter((1..=degree).map(|leaf| (0, leaf)).chain([(1, 2)]));
    let weights = awkward_weights(edges.len(), random);
    let (star, task) = (
        graph(degree as usize + 1, &edges, &weights),
        Task::default(),
    );
    let (nodes, size) = (
        Vec::from_iter(1..=degree),
        pick(&[1.0, 1.0, 1e-9, 1e200, 1e-308], random),
    );
    let problem = Problem {
        nodes: &nodes,
        values: &Vec::from_iter((0..nodes.len() * V::N).map(|i| i as f64)),
        columns: V::N,
        start: None,
        weighted: true,
    };
    let boundary = Boundary::new(&star, Operator::new(p).unwrap(), problem, &task).unwrap();
    let batch = Batch::new(&boundary, 0..V::N, &task);
    let mut u = Vec::from_iter((0..=degree).map(|_| size * random.random_range(-0.5..0.5)));
    for side in SIDES {
        let passes = |u: &[f64]| checked::<V>(&batch, side, |i, _| u[i]).check(1) == 1;
        let is_valid =
            |u: &[f64]| !(weighted_change(&star, p, 0, u) * exact(side.sign())).is_positive();
        let (mut refused, mut accepted) = (-side.sign() * size, side.sign() * size);
        for _ in 0..80 {
            u[0] = (refused + accepted) / 2.0;
            *(if passes(&u) {
                &mut accepted
            } else {
                &mut refused
            }) = u[0];
        }
        u[0] = accepted;
        assert!(is_valid(&u), "p = {p}, {weights:?}, {u:?}");
        u[0] -= side.sign() * size * 1e-9;
        let is_plain = size > 1e-100 && weights.iter().all(|w| (0.1..1.0).contains(w));
        assert!(!(is_plain && is_valid(&u)), "too strict: p = {p}, {u:?}");
    }
}

#[test]
fn the_check_turns_just_inside_the_exact_bound() {
    let random = &mut random();
    for p in POWERS {
        for degree in [2, 3, 4, 5, 13, 64].repeat(3) {
            probe::<F64x1>(p, degree, random);
            probe::<F64x4>(p, degree, random);
        }
    }
}
