//! Grows the trees, each from a random stream of its own.

use std::ops::Range;

use rand::RngExt;

use super::nodes::{Forest, LEAF};
use crate::error::{Result, require};
use crate::runtime::{Stream, Task, parallel, stream};

#[derive(Debug, Clone, Copy)]
pub struct ForestParams {
    pub n_trees: usize,
    /// How many of the columns that vary in a node are tried for its split.
    pub n_candidates: usize,
    /// Whether a column is tried at one random threshold, as in extra trees, or at all of them.
    pub random_thresholds: bool,
    /// Whether each tree gets rows drawn with replacement, or every row once.
    pub bootstrap: bool,
    pub min_leaf_rows: usize,
    pub seed: u64,
}

/// For each row: its output, its amount in that output, and its weight.
#[derive(Debug, Clone, Copy)]
pub struct Targets<'a> {
    pub outputs: &'a [u32],
    pub amounts: &'a [f32],
    pub weights: &'a [f32],
    pub n_outputs: usize,
}

/// The forest, and how much of the squared error each column removes in the average tree.
///
/// `table` holds one column after another.
pub fn grow(
    table: &[f32],
    targets: Targets,
    params: ForestParams,
    task: &Task,
) -> Result<(Forest, Vec<f64>)> {
    let n_rows = targets.outputs.len();
    require!(
        n_rows > 0
            && table.len().is_multiple_of(n_rows)
            && targets.amounts.len() == n_rows
            && targets.weights.len() == n_rows,
        "give at least one row, and a target and a weight for each."
    );
    require!(
        (targets.outputs.iter()).all(|&output| (output as usize) < targets.n_outputs)
            && targets.weights.iter().all(|&weight| weight > 0.0)
            && (table.iter().chain(targets.amounts).chain(targets.weights))
                .all(|value| value.is_finite()),
        "the table and the targets must be finite, and the weights positive."
    );
    require!(
        params.n_trees.saturating_mul(2 * n_rows) < LEAF as usize,
        "the forest would have too many nodes. Use fewer trees or rows."
    );
    let trees = parallel(0..params.n_trees, |number| {
        task.check()?;
        let random = stream(params.seed, number as u64);
        Ok(Grower::new(table, targets, params, random).grow())
    });
    let (mut forest, mut gains) = (Forest::default(), vec![0.0; table.len() / n_rows]);
    for tree in trees {
        let (tree, tree_gains) = tree?;
        forest.append(tree);
        for (total, gain) in gains.iter_mut().zip(tree_gains) {
            *total += gain / params.n_trees as f64;
        }
    }
    Ok((forest, gains))
}

#[derive(Clone, Copy)]
struct Row {
    place: u32,
    output: u32,
    weight: f32,
    /// The weight times the amount.
    mass: f32,
}

/// The sums over the rows on one side of a split.
#[derive(Clone)]
struct Side {
    masses: Vec<f64>,
    squared_masses: f64,
    weight: f64,
}

impl Side {
    fn clear(&mut self) {
        self.masses.fill(0.0);
        (self.squared_masses, self.weight) = (0.0, 0.0);
    }

    fn add(&mut self, row: Row, sign: f64) {
        let (mass, change) = (
            &mut self.masses[row.output as usize],
            sign * f64::from(row.mass),
        );
        self.squared_masses += change * (2.0 * *mass + change);
        *mass += change;
        self.weight += sign * f64::from(row.weight);
    }

    /// The squared error that predicting this side's mean saves, against predicting 0.
    fn explained(&self) -> f64 {
        self.squared_masses / self.weight.max(1e-30)
    }
}

struct Split {
    column: usize,
    threshold: f32,
    explained: f64,
}

struct Grower<'a> {
    table: &'a [f32],
    targets: Targets<'a>,
    params: ForestParams,
    random: Stream,
    /// The rows of each node lie together.
    rows: Vec<Row>,
    column_order: Vec<usize>,
    /// A node's rows with their values in the column that is being tried.
    values: Vec<(f32, Row)>,
    whole: Side,
    left: Side,
    right: Side,
}

impl<'a> Grower<'a> {
    fn new(
        table: &'a [f32],
        targets: Targets<'a>,
        params: ForestParams,
        mut random: Stream,
    ) -> Self {
        let n_rows = targets.outputs.len();
        let mut counts = vec![f32::from(!params.bootstrap); n_rows];
        for _ in (0..n_rows).filter(|_| params.bootstrap) {
            counts[random.random_range(0..n_rows)] += 1.0;
        }
        let row = |place: usize| Row {
            place: place as u32,
            output: targets.outputs[place],
            weight: counts[place] * targets.weights[place],
            mass: counts[place] * targets.weights[place] * targets.amounts[place],
        };
        let side = Side {
            masses: vec![0.0; targets.n_outputs],
            squared_masses: 0.0,
            weight: 0.0,
        };
        Self {
            table,
            targets,
            params,
            random,
            rows: (0..n_rows).filter(|&i| counts[i] > 0.0).map(row).collect(),
            column_order: (0..table.len() / n_rows).collect(),
            values: Vec::new(),
            whole: side.clone(),
            left: side.clone(),
            right: side,
        }
    }

    fn column(&self, column: usize) -> &'a [f32] {
        let n_rows = self.targets.outputs.len();
        &self.table[column * n_rows..][..n_rows]
    }

    /// Nodes are made breadth first, so that the two children of a node lie side by side.
    fn grow(mut self) -> (Forest, Vec<f64>) {
        let (mut tree, mut gains) = (Forest::default(), vec![0.0; self.column_order.len()]);
        let mut spans = Vec::from_iter(std::iter::once(0..self.rows.len()));
        while let Some(span) = spans.get(tree.columns.len()).cloned() {
            self.whole.clear();
            for &row in &self.rows[span.clone()] {
                self.whole.add(row, 1.0);
            }
            if let Some(split) = self.best_split(span.clone()) {
                gains[split.column] += (split.explained - self.whole.explained()).max(0.0);
                let middle = self.partition(span.clone(), &split);
                tree.columns.push(split.column as u32);
                tree.thresholds.push(split.threshold);
                tree.firsts.push(spans.len() as u32);
                spans.extend([span.start..middle, middle..span.end]);
            } else {
                tree.columns.push(LEAF);
                tree.thresholds.push(0.0);
                tree.firsts.push(tree.means.len() as u32);
                for (output, &mass) in self.whole.masses.iter().enumerate() {
                    if mass != 0.0 {
                        tree.outputs.push(output as u32);
                        tree.means.push((mass / self.whole.weight) as f32);
                    }
                }
            }
            tree.ends.push(tree.means.len() as u32);
        }
        (tree, gains)
    }

    /// Moves the rows of the left child to the front, and returns where the others start.
    fn partition(&mut self, span: Range<usize>, split: &Split) -> usize {
        let (column, mut middle) = (self.column(split.column), span.start);
        for i in span {
            if column[self.rows[i].place as usize] <= split.threshold {
                self.rows.swap(i, middle);
                middle += 1;
            }
        }
        middle
    }

    fn best_split(&mut self, span: Range<usize>) -> Option<Split> {
        let target = |row: &Row| (row.output, self.targets.amounts[row.place as usize]);
        let rows = &self.rows[span.clone()];
        if rows.len() < 2 * self.params.min_leaf_rows
            || rows.iter().all(|row| target(row) == target(&rows[0]))
        {
            return None;
        }
        let (mut best, mut n_tried) = (None::<Split>, 0);
        // The columns come in random order, so that ties between them fall evenly.
        for drawn in 0..self.column_order.len() {
            let other = self.random.random_range(drawn..self.column_order.len());
            self.column_order.swap(drawn, other);
            let column = self.column_order[drawn];
            let Some((threshold, explained)) = self.try_column(column, span.clone()) else {
                continue;
            };
            if (best.as_ref()).is_none_or(|best| explained > best.explained * (1.0 + 1e-9)) {
                best = Some(Split {
                    column,
                    threshold,
                    explained,
                });
            }
            n_tried += 1;
            if n_tried >= self.params.n_candidates {
                break;
            }
        }
        best
    }

    /// A threshold and what it explains, or `None` if the column cannot split these rows.
    fn try_column(&mut self, column: usize, span: Range<usize>) -> Option<(f32, f64)> {
        let (column, rows) = (self.column(column), &self.rows[span]);
        self.values.clear();
        (self.values).extend(rows.iter().map(|&row| (column[row.place as usize], row)));
        let ends = (f32::INFINITY, f32::NEG_INFINITY);
        let (low, high) = (self.values.iter()).fold(ends, |(low, high), &(value, _)| {
            (low.min(value), high.max(value))
        });
        if low == high {
            return None;
        }
        self.left.clear();
        self.right.masses.copy_from_slice(&self.whole.masses);
        self.right.squared_masses = self.whole.squared_masses;
        self.right.weight = self.whole.weight;
        let sizes = self.params.min_leaf_rows..=rows.len() - self.params.min_leaf_rows;
        // A column of two values has only one split, which needs no sorting.
        if self.params.random_thresholds
            || (self.values.iter()).all(|&(value, _)| value == low || value == high)
        {
            let (threshold, mut n_left) = (between(low, high, &mut self.random), 0);
            for &(_, row) in self.values.iter().filter(|(value, _)| *value <= threshold) {
                self.left.add(row, 1.0);
                self.right.add(row, -1.0);
                n_left += 1;
            }
            let explained = self.left.explained() + self.right.explained();
            return sizes.contains(&n_left).then_some((threshold, explained));
        }
        self.values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut best = None::<(f32, f32, f64)>;
        for (n_left, pair) in (1..).zip(self.values.windows(2)) {
            self.left.add(pair[0].1, 1.0);
            self.right.add(pair[0].1, -1.0);
            if pair[0].0 < pair[1].0 && sizes.contains(&n_left) {
                let explained = self.left.explained() + self.right.explained();
                if best.is_none_or(|best| explained > best.2) {
                    best = Some((pair[0].0, pair[1].0, explained));
                }
            }
        }
        best.map(|(below, above, explained)| (between(below, above, &mut self.random), explained))
    }
}

/// A random number from `low` up to but without `high`. Over many trees, the chances then change
/// gradually across a gap between two rows.
fn between(low: f32, high: f32, random: &mut Stream) -> f32 {
    let share: f32 = random.random();
    let value = low * (1.0 - share) + high * share;
    if (low..high).contains(&value) {
        value
    } else {
        low
    }
}
