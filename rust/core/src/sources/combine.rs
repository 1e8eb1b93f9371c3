//! The weighted sum of the sources' scores, and what each row of it says.

use std::hint::select_unpredictable;

use crate::error::{Result, require};
use crate::runtime::{Isa, Task, exp, parallel, tabulate, vectorize};

#[derive(Debug, Clone)]
pub struct Combination {
    pub logits: Vec<f32>,
    /// For each row: its first best column, and that one's lead over the next.
    pub picks: Vec<u32>,
    pub leads: Vec<f32>,
    /// Its chance under a softmax, and the weight of the sources for which it is a best one.
    pub tops: Vec<f32>,
    pub agreeing: Vec<f32>,
}

/// Each of `tables` has `rows` rows of `width` scores, or one row that holds for all.
pub fn combine(
    tables: &[&[f32]],
    weights: &[f32],
    (rows, width): (usize, usize),
    task: &Task,
) -> Result<Combination> {
    require!(
        width > 0
            && tables.len() == weights.len()
            && tables
                .iter()
                .all(|table| [width, rows * width].contains(&table.len())),
        "give a weight for each table, and tables of one shape."
    );
    let mut logits = vec![0.0; rows * width];
    let chunks = logits.chunks_mut(STEP * width).enumerate();
    let found = parallel(chunks, |(chunk, logits)| {
        task.check()?;
        let range = chunk * STEP * width..chunk * STEP * width + logits.len();
        let sources: Vec<_> = tables
            .iter()
            .map(|table| match table.len() == width {
                true => table.iter().map(|&score| [score; STEP]).collect(),
                false => transposed(&table[range.clone()], width),
            })
            .collect();
        Ok(vectorize!(task.simd, |_isa| summarize(
            &sources, weights, logits
        )))
    });
    let found = found.into_iter().collect::<Result<Vec<_>>>()?;
    let column = |k: usize| {
        let mut column = Vec::with_capacity(found.len() * STEP);
        found
            .iter()
            .for_each(|chunk| column.extend_from_slice(&chunk[k]));
        column.truncate(rows);
        column
    };
    Ok(Combination {
        logits,
        picks: column(0).into_iter().map(|pick| pick as u32).collect(),
        leads: column(1),
        tops: column(2),
        agreeing: column(3),
    })
}

/// Rows are short, so this many are worked on side by side, a column at a time.
const STEP: usize = 256;
type Column = [f32; STEP];

fn transposed(table: &[f32], width: usize) -> Vec<Column> {
    let mut columns = vec![[0.0; STEP]; width];
    for (i, row) in table.chunks_exact(width).take(STEP).enumerate() {
        columns
            .iter_mut()
            .zip(row)
            .for_each(|(column, &value)| column[i] = value);
    }
    columns
}

#[inline(always)]
fn summarize(sources: &[Vec<Column>], weights: &[f32], logits: &mut [f32]) -> [Column; 4] {
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    let width = sources.first().map_or(0, Vec::len);
    let mut sums = vec![[0.0; STEP]; width];
    let (mut picks, mut best, mut second) = ([0.0; STEP], [f32::MIN; STEP], [f32::MIN; STEP]);
    for (k, sum) in sums.iter_mut().enumerate() {
        for (source, weight) in sources.iter().zip(weights) {
            (0..STEP).for_each(|i| sum[i] += weight * source[k][i]);
        }
        for i in 0..STEP {
            let wins = sum[i] > best[i];
            second[i] = larger(second[i], if wins { best[i] } else { sum[i] });
            (picks[i], best[i]) = if wins {
                (k as f32, sum[i])
            } else {
                (picks[i], best[i])
            };
        }
        logits[k..]
            .iter_mut()
            .step_by(width)
            .zip(&*sum)
            .for_each(|(slot, &sum)| *slot = sum);
    }
    let (mut totals, mut agreeing) = ([0.0; STEP], [0.0; STEP]);
    for sum in &sums {
        (0..STEP).for_each(|i| totals[i] += exp(sum[i] - best[i]));
    }
    for (source, &weight) in sources.iter().zip(weights) {
        let mut top = [f32::MIN; STEP];
        for column in source {
            (0..STEP).for_each(|i| top[i] = larger(top[i], column[i]));
        }
        for i in 0..STEP {
            agreeing[i] += weight * f32::from(source[picks[i] as usize][i] >= top[i]);
        }
    }
    let leads = std::array::from_fn(|i| best[i] - second[i]);
    [picks, leads, totals.map(f32::recip), agreeing]
}

/// The first best column of each row.
pub fn best_columns(scores: &[f32], width: usize) -> Result<Vec<u32>> {
    require!(width > 0, "the scores need a column.");
    Ok(tabulate(scores.len() / width, |i| {
        let (mut best, mut pick) = (f32::MIN, 0);
        for (column, &score) in (0..).zip(&scores[i * width..][..width]) {
            pick = select_unpredictable(score > best, column, pick);
            best = if score > best { score } else { best };
        }
        pick
    }))
}
