use rand::RngExt;

use super::grow::{ForestParams, Targets, grow};
use super::nodes::Forest;
use super::predict::predict;
use crate::runtime::{Task, stream};

const N_ROWS: usize = 60;
const WIDTH: usize = 3;

/// A row-major table with ties in its last column, and a class for each row.
fn data(seed: u64) -> (Vec<f32>, Vec<u32>) {
    let mut random = stream(seed, 0);
    let cell = |i: usize| match i % WIDTH {
        2 => random.random_range(0..2u8).into(),
        _ => random.random::<f32>(),
    };
    let table: Vec<f32> = (0..N_ROWS * WIDTH).map(cell).collect();
    (
        table,
        (0..N_ROWS).map(|_| random.random_range(0..3)).collect(),
    )
}

fn grown(table: &[f32], classes: &[u32], random_thresholds: bool) -> Forest {
    let by_column: Vec<f32> = (0..table.len())
        .map(|i| table[i % N_ROWS * WIDTH + i / N_ROWS])
        .collect();
    let targets = Targets {
        outputs: classes,
        amounts: &[1.0; N_ROWS],
        weights: &[1.0; N_ROWS],
        n_outputs: 3,
    };
    let params = ForestParams {
        n_trees: 4,
        n_candidates: WIDTH,
        random_thresholds,
        bootstrap: false,
        min_leaf_rows: 1,
        seed: 1,
    };
    grow(&by_column, targets, params, &Task::default())
        .unwrap()
        .0
}

/// Gini's impurity of both sides, each times its number of rows.
fn impurity(table: &[f32], classes: &[u32], column: usize, threshold: f32) -> f64 {
    let mut counts = [[0.0f64; 3]; 2];
    for (row, &class) in table.chunks(WIDTH).zip(classes) {
        counts[usize::from(row[column] > threshold)][class as usize] += 1.0;
    }
    let side = |counts: &[f64; 3]| {
        let total: f64 = counts.iter().sum();
        total - counts.iter().map(|count| count * count).sum::<f64>() / total.max(1.0)
    };
    counts.iter().map(side).sum()
}

#[test]
fn the_first_split_is_the_best_of_all() {
    for seed in 0..20 {
        let (table, classes) = data(seed);
        let forest = grown(&table, &classes, false);
        let every = (0..table.len()).map(|i| impurity(&table, &classes, i % WIDTH, table[i]));
        let chosen = impurity(
            &table,
            &classes,
            forest.columns[0] as usize,
            forest.thresholds[0],
        );
        assert!((chosen - every.fold(f64::MAX, f64::min)).abs() < 1e-6);
    }
}

#[test]
fn full_trees_give_each_row_its_class() {
    for random_thresholds in [false, true] {
        let (table, classes) = data(0);
        let forest = grown(&table, &classes, random_thresholds);
        let chances = predict(&forest, &table, WIDTH, 3, &Task::default()).unwrap();
        for (chances, &class) in chances.chunks(3).zip(&classes) {
            assert_eq!(chances, [0, 1, 2].map(|other| f32::from(other == class)));
        }
    }
}

#[test]
fn a_forest_with_a_loop_is_refused() {
    let (table, classes) = data(0);
    let mut forest = grown(&table, &classes, true);
    forest.firsts[1] = 0;
    forest.columns[1] = 0;
    assert!(predict(&forest, &table, WIDTH, 3, &Task::default()).is_err());
}
