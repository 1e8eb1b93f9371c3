//! The hot kernels at every SIMD level, on seeded synthetic data.

use criterion::{Criterion, criterion_group, criterion_main};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tugofwar_core::graph::{Csr, Graph, Symmetrize, block_model};
use tugofwar_core::neighbors::{self, Features, Method, Metric, Neighbors, Storage};
use tugofwar_core::plaplace::{self, Params, Problem};
use tugofwar_core::runtime::{Simd, Task};

const K: usize = 10;

/// Points near a curved sheet of `rank` dimensions.
fn points(n: usize, rank: usize, width: usize) -> Vec<f32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut draw =
        |count| -> Vec<f32> { (0..count).map(|_| random.random_range(-1.0..1.0)).collect() };
    let (hidden, basis) = (draw(n * rank), draw(width * rank));
    let project = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>().tanh();
    hidden
        .chunks(rank)
        .flat_map(|point| basis.chunks(rank).map(|axis| project(point, axis)))
        .collect()
}

fn search(points: &[f32], width: usize, method: Method, task: &Task) -> Neighbors {
    let params = neighbors::Params {
        k: K,
        metric: Metric::Euclidean,
        method,
        seed: 0,
    };
    neighbors::nearest(
        Features::new(Storage::F32(points), width).unwrap(),
        params,
        task,
    )
    .unwrap()
}

fn kernels(criterion: &mut Criterion) {
    let (task, n) = (Task::default(), 50_000);
    let (narrow, wide) = (points(n, 6, 8), points(8_000, 12, 256));
    let lists = search(&narrow, 8, Method::Exact, &task).indices;
    let lists = Csr::new((0..=n).map(|i| i * K).collect(), lists, vec![1.0; n * K]).unwrap();
    let build = || Graph::new(lists.clone(), Symmetrize::Mean, &task).unwrap();
    criterion.bench_function("graph/symmetrize and order", |b| {
        b.iter(|| build().components(&task))
    });
    criterion.bench_function("graph/block model", |b| {
        b.iter(|| block_model(&[1500, 1500], 0.5, 0.3, 0, &task).unwrap())
    });
    criterion.bench_function("search/tree", |b| {
        b.iter(|| search(&narrow, 8, Method::Exact, &task))
    });

    let (graph, nodes): (_, Vec<u32>) = (build(), (0..16).collect());
    for simd in Simd::available() {
        let (task, mut group) = (Task::new(simd), criterion.benchmark_group(simd.name()));
        for (name, method) in [("scan", Method::Exact), ("descent", Method::Approximate)] {
            group.bench_function(name, |b| b.iter(|| search(&wide, 256, method, &task)));
        }
        for (p, columns) in [(3.0, 1), (3.0, 16), (2.0, 1), (2.0, 16)] {
            let values: Vec<_> = (0..16 * columns)
                .map(|i| f64::from(i / columns == i % columns))
                .collect();
            let problem = Problem {
                nodes: &nodes,
                values: &values,
                columns,
                start: None,
                weighted: false,
            };
            let params = Params {
                p,
                tol: 1e-4,
                max_iter: 100_000,
            };
            group.bench_function(format!("solve p={p} columns={columns}"), |b| {
                b.iter(|| {
                    assert!(
                        plaplace::solve(&graph, problem, params, &task)
                            .unwrap()
                            .converged
                    )
                })
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = kernels
}
criterion_main!(benches);
