//! The core against naive twins, at every SIMD level. These need no Python, so they also run where
//! only the core is cross-compiled, and with overflow checks on.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use tugofwar_core::Error;
use tugofwar_core::assignment::assign;
use tugofwar_core::graph::{Csr, Graph, Symmetrize};
use tugofwar_core::neighbors::{self, Features, Method, Metric, Storage};
use tugofwar_core::plaplace::{Params, Problem, Tables, solve};
use tugofwar_core::runtime::{Simd, Task};

fn random_graph(n: u32, random: &mut Random) -> Graph {
    let rows: Vec<_> = (1..n).chain(1..n).collect();
    let columns: Vec<_> = rows.iter().map(|&i| random.random_range(0..i)).collect();
    let weights: Vec<_> = rows.iter().map(|_| random.random_range(0.1..1.0)).collect();
    let task = Task::default();
    let matrix = Csr::from_entries(n as usize, &rows, &columns, &weights, &task).unwrap();
    Graph::new(matrix, Symmetrize::Max, &task).unwrap()
}

fn operator(graph: &Graph, p: f64, i: usize, u: impl Fn(usize) -> f64) -> f64 {
    let around = || graph.matrix().row(i).map(|(j, w)| (u(j as usize), w));
    let mean = around().map(|(u, w)| u * w).sum::<f64>() / around().map(|(_, w)| w).sum::<f64>();
    let (min, max) = around().fold((f64::MAX, f64::MIN), |(min, max), (u, _)| {
        (min.min(u), max.max(u))
    });
    let alpha = 1.0 / (p - 1.0);
    alpha * mean + (1.0 - alpha) / 2.0 * (min + max)
}

#[test]
fn bounds_pass_a_naive_check_and_agree_between_levels() {
    let mut random = Random::seed_from_u64(0);
    for p in [2.0, 2.5, 7.0, f64::INFINITY] {
        for columns in [1, 3, 18] {
            let graph = random_graph(random.random_range(5..400), &mut random);
            let values: Vec<f64> = (0..3 * columns).map(|_| random.random()).collect();
            let problem = Problem {
                nodes: &[0, 1, 2],
                values: &values,
                columns,
                start: None,
                weighted: false,
            };
            let params = Params {
                p,
                tol: 1e-6,
                max_iter: 100_000,
            };
            let run = |simd| solve(&graph, problem, params, &Task::new(simd)).unwrap();
            let solutions: Vec<_> = Simd::available().into_iter().map(run).collect();
            assert!(solutions[0].converged);
            let Tables { lower, upper, .. } = solutions[0].bounds.tables();
            for other in solutions.iter().map(|other| other.bounds.tables()) {
                assert!(other.lower == *lower && other.upper == *upper);
            }
            for entry in 3 * columns..lower.len() {
                let (i, column) = (entry / columns, entry % columns);
                assert!(
                    operator(&graph, p, i, |j| upper[j * columns + column]) <= upper[entry] + 1e-14
                );
                assert!(
                    operator(&graph, p, i, |j| lower[j * columns + column]) >= lower[entry] - 1e-14
                );
                assert!(upper[entry] - lower[entry] <= 2e-6);
            }
        }
    }
}

#[test]
fn search_agrees_with_brute_force() {
    let (mut random, n, k) = (Random::seed_from_u64(1), 300, 6);
    for (width, method, least) in [
        (3, Method::Exact, 1.0),
        (70, Method::Exact, 1.0),
        (12, Method::Approximate, 0.98),
    ] {
        let points: Vec<f64> = (0..n * width).map(|_| random.random()).collect();
        let row = |i: usize| &points[i * width..][..width];
        let nearest = |i: usize| {
            let squared = |j: usize| {
                row(i)
                    .iter()
                    .zip(row(j))
                    .map(|(a, b)| (a - b).powi(2))
                    .sum::<f64>()
            };
            let mut others: Vec<_> = (0..n)
                .filter(|&j| j != i)
                .map(|j| (squared(j).to_bits(), j as u32))
                .collect();
            others.sort_unstable();
            others.into_iter().take(k).map(|other| other.1)
        };
        let params = neighbors::Params {
            k,
            metric: Metric::Euclidean,
            method,
            seed: 0,
        };
        for simd in Simd::available() {
            let data = Features::new(Storage::F64(&points), width).unwrap();
            let found = neighbors::nearest(data, params, &Task::new(simd))
                .unwrap()
                .indices;
            let hits: usize = (0..n)
                .map(|i| {
                    nearest(i)
                        .filter(|j| found[i * k..][..k].contains(j))
                        .count()
                })
                .sum();
            assert!(hits as f64 >= least * (n * k) as f64);
        }
    }
}

#[test]
fn the_auction_finds_the_best_of_all_assignments() {
    let (mut random, n, c) = (Random::seed_from_u64(2), 7, 3_usize);
    for _ in 0..200 {
        // Whole numbers make many ties, and their sums are exact.
        let mut score = |_| match random.random_range(0..12) {
            0 => f64::NEG_INFINITY,
            score => f64::from(score),
        };
        let scores: Vec<_> = (0..n * c).map(&mut score).collect();
        let sizes: Vec<_> = (0..c)
            .map(|_| (random.random_range(0..3), random.random_range(2..5)))
            .collect();
        let prices: Vec<_> = (0..c)
            .map(|_| f64::from(random.random_range(-3..4)))
            .collect();
        let total = |classes: Vec<usize>| {
            let fits = |k: usize| {
                (sizes[k].0..=sizes[k].1).contains(&classes.iter().filter(|&&l| l == k).count())
            };
            let total = (0..n).map(|i| scores[i * c + classes[i]]).sum();
            if (0..c).all(fits) {
                total
            } else {
                f64::NEG_INFINITY
            }
        };
        let spell = |code: usize| (0..n as u32).map(|i| code / c.pow(i) % c).collect();
        let best = (0..c.pow(n as u32))
            .map(spell)
            .map(total)
            .fold(f64::NEG_INFINITY, f64::max);
        let found = assign(&scores, &sizes, &prices, &Task::default()).unwrap();
        assert_eq!(
            total(found.classes.iter().map(|&k| k as usize).collect()),
            best
        );
    }
}

#[test]
fn a_cancelled_task_stops_the_solver() {
    let (graph, task) = (
        random_graph(50, &mut Random::seed_from_u64(3)),
        Task::default(),
    );
    task.cancel();
    let problem = Problem {
        nodes: &[0, 1],
        values: &[0.0, 1.0],
        columns: 1,
        start: None,
        weighted: false,
    };
    let outcome = solve(
        &graph,
        problem,
        Params {
            p: 3.0,
            tol: 1e-4,
            max_iter: 9,
        },
        &task,
    );
    assert_eq!(outcome.unwrap_err(), Error::Cancelled);
}

#[test]
fn malformed_rows_are_refused() {
    for (offsets, columns) in [
        (vec![], vec![]),
        (vec![0, 2, 1], vec![0]),
        (vec![0, 2], vec![0]),
        (vec![0, 1], vec![1]),
    ] {
        let weights = vec![1.0; columns.len()];
        assert!(matches!(
            Csr::new(offsets, columns, weights),
            Err(Error::Malformed(_))
        ));
    }
}
