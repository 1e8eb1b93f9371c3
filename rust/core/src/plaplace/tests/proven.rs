//! The bounds in the user's units, on stars, where the exact solution at the hub is `T` of the
//! labels.

use rand::RngExt;

use super::exact::{exact, operator};
use super::fixtures::{
    POWERS, SIDES, awkward_weights, checked, graph, pick, random, star, with_batch,
};
use crate::graph::Graph;
use crate::graph::rows::Value;
use crate::plaplace::batch::Batch;
use crate::plaplace::certificate::{BoundsWriter, ScaledBounds, Tables};
use crate::plaplace::problem::{Params, Problem};
use crate::plaplace::solve::solve;
use crate::runtime::Task;
use crate::runtime::lanes::{F32x16, F64x1, F64x4, Lanes};

/// Node 0 is the hub, and `values` has a row for each of the nodes that follow it.
fn assert_encloses(tables: &Tables, graph: &Graph, p: f64, values: &[f64]) {
    let columns = tables.error_bound.len();
    for (column, &error_bound) in tables.error_bound.iter().enumerate() {
        let labels = values[column..].iter().step_by(columns).copied();
        let u: Vec<_> = [0.0].into_iter().chain(labels).collect();
        let solution = operator(graph, p, 0, &u);
        let (lower, upper) = (tables.lower[column], tables.upper[column]);
        assert!(
            exact(lower) <= solution && solution <= exact(upper),
            "p = {p}: {lower:e} to {upper:e}, for {u:?}"
        );
        let error = exact(tables.values[column]) - solution;
        assert!(
            error_bound.is_infinite()
                || (exact(-error_bound)..=exact(error_bound)).contains(&error)
        );
    }
}

fn tables<V: Value>(bounds: &ScaledBounds<V>) -> Tables {
    let mut writer = BoundsWriter::new(bounds.batch().boundary()).unwrap();
    writer.write(bounds).unwrap();
    writer.finish().into_tables()
}

/// Bounds that both hold `u` in every lane, after their checks.
fn both<'a, V: Value>(batch: &'a Batch, u: &[f64]) -> ScaledBounds<'a, V> {
    let [lower, upper] = SIDES.map(|side| checked(batch, side, |node, _| u[node]));
    ScaledBounds::new(lower, upper)
}

#[test]
fn the_solver_encloses_the_exact_solution_at_any_offset_and_scale() {
    let (random, task) = (&mut random(), Task::default());
    let ranges = [
        (0.0, 1.0),
        (1e9, 1.0),
        (-1.0, 1e-14),
        (0.0, f64::MAX),
        (0.0, 1e-320),
        (0.1, 0.0),
    ];
    for p in POWERS {
        for columns in [1, 3, 18] {
            let degree = pick(&[1, 2, 3, 30], random);
            let star = star(&awkward_weights(degree, random));
            let ranges: Vec<_> = (0..columns).map(|_| pick(&ranges, random)).collect();
            let values: Vec<_> = (ranges.iter().cycle().take(degree * columns))
                .map(|(centre, radius)| centre + radius * random.random_range(-1.0..1.0))
                .collect();
            let problem = Problem {
                nodes: &Vec::from_iter(1..=degree as u32),
                values: &values,
                columns,
                start: None,
                weighted: false,
            };
            // The second tolerance cannot be met, and the last budget is too small for a proof.
            for (tol, max_iter) in [(1e-4, 500), (1e-30, 500), (1e-4, 1)] {
                let solution = solve(&star, problem, Params { p, tol, max_iter }, &task).unwrap();
                assert_encloses(solution.bounds.tables(), &star, p, &values);
            }
        }
    }
}

/// A constant field passes the check, whatever the labels are.
#[test]
fn a_field_that_ignores_the_labels_still_gives_true_bounds() {
    let (random, task) = (&mut random(), Task::default());
    for p in POWERS {
        let star = star(&awkward_weights(3, random));
        let values: Vec<f64> = (0..3 * F32x16::N).map(|_| random.random()).collect();
        with_batch(&star, p, (&[1, 2, 3], &values), &task, |batch| {
            for constant in [-10.0, -0.5, 0.0, 0.3] {
                let bounds = both::<F32x16>(batch, &[constant; 4]);
                assert_eq!(bounds.proven(), u16::MAX);
                assert_encloses(&tables(&bounds), &star, p, &values);
            }
        });
    }
}

#[test]
fn without_a_proof_the_bounds_are_the_range_of_the_labels() {
    let (star, task) = (star(&[1.0, 1.0]), Task::default());
    with_batch(&star, 3.0, (&[1, 2], &[2.0, 5.0]), &task, |batch| {
        for hub in [0.1, -7.0, f64::NAN, f64::INFINITY] {
            let Tables { lower, upper, .. } = tables(&both::<F64x1>(batch, &[hub, -0.5, 0.5]));
            assert_eq!((lower[0], upper[0]), (2.0, 5.0));
        }
    });
}

#[test]
fn a_lane_that_changes_loses_its_proof() {
    let (star, task) = (star(&[1.0, 1.0]), Task::default());
    let values = [[0.0; 4], [1.0; 4]].concat();
    with_batch(&star, 3.0, (&[1, 2], &values), &task, |batch| {
        let mut bounds = both::<F64x4>(batch, &[0.0; 3]);
        bounds.replace(0b0011, both(batch, &[0.1, -0.5, 0.5]));
        assert_eq!(bounds.proven(), 0b1100);
        bounds.replace(0b0001, both(batch, &[0.0; 3]));
        assert_eq!(bounds.proven(), 0b1101);

        let [lower, mut upper] = SIDES.map(|side| checked::<F64x4>(batch, side, |_, _| 0.0));
        upper.field_mut();
        assert_eq!(ScaledBounds::new(lower, upper).proven(), 0);
    });
}

/// The check never reads a label without free neighbours, so a NaN there does not fail it.
#[test]
fn nan_at_an_isolated_label_does_not_shrink_the_padding() {
    let (graph, task) = (graph(5, &[(0, 1), (0, 2)], &[1.0, 3.0]), Task::default());
    let values = [0.0, 1.0, 0.5, 0.5];
    with_batch(&graph, 2.0, (&[1, 2, 3, 4], &values), &task, |batch| {
        let bounds = both::<F64x1>(batch, &[0.0, 0.0, 0.0, f64::NAN, 0.0]);
        assert_eq!(bounds.proven(), 1);
        assert_encloses(&tables(&bounds), &graph, 2.0, &values);
    });
}

#[test]
fn overflow_in_scaling_back_does_not_move_a_bound_inward() {
    let (graph, task) = (graph(4, &[(0, 1), (0, 2)], &[1.0, 1.0]), Task::default());
    for sign in [-1.0, 1.0] {
        // The hub's labels are at one end of the range, and its field lies a little beyond that
        // end.
        let values = [1.0, 0.99, 0.0].map(|share| sign * share * f64::MAX);
        with_batch(&graph, 3.0, (&[1, 2, 3], &values), &task, |batch| {
            let bounds = both::<F64x1>(batch, &[0.51, 0.51, 0.51, -0.5].map(|u| sign * u));
            assert_eq!(bounds.proven(), 1);
            assert_encloses(&tables(&bounds), &graph, 3.0, &values);
        });
    }
}
