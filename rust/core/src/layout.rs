//! Places in the plane for all of a graph's nodes, by stochastic descent.
//!
//! The forces are those of McInnes, Healy and Melville, "UMAP", with `a = b = 1`: neighbours pull,
//! and random nodes push. In an epoch a node moves only itself, and sees the others where the last
//! epoch left them, so the result does not depend on the threads.

use crate::error::{Result, require};
use crate::graph::{Csr, Graph};
use crate::runtime::{Task, scramble, tabulate};

type Place = [f32; 2];

/// The neighbours that are drawn for each node. They fill one cache line.
const DRAWN: usize = 16;
/// The pulls on a node in an epoch. Two pushes follow each.
const PULLS: usize = 4;
const LONGEST_PUSH: f32 = 4.0;

/// Moves the nodes on from `start`, which holds x and y for each and should span about 20 units.
pub fn layout(graph: &Graph, start: &[f32], epochs: usize, task: &Task) -> Result<Vec<f32>> {
    let n = graph.n_nodes();
    require!(
        start.len() == 2 * n && start.iter().all(|x| x.is_finite()),
        "give two finite coordinates for each node."
    );
    let drawn = tabulate(n, |i| draw(graph.matrix(), i));
    let mut places: Vec<Place> = tabulate(n, |i| [start[2 * i], start[2 * i + 1]]);
    for epoch in 0..epochs {
        task.check()?;
        task.report(epoch as f64 / epochs as f64);
        let rate = 1.0 - epoch as f32 / epochs as f32;
        places = tabulate(n, |i| {
            let (mut own, mut bits) = (places[i], (epoch * n + i) as u64);
            for _ in 0..PULLS {
                bits = scramble(bits);
                let neighbor = drawn[i][(bits ^ (bits >> 32)) as usize % DRAWN] as usize;
                let pull = pull(own, places[neighbor]);
                let [one, other] = [bits >> 32, bits & 0xffff_ffff]
                    .map(|half| push(own, places[((half * n as u64) >> 32) as usize]));
                own = [0, 1].map(|k| own[k] + rate * (pull[k] + one[k] + other[k]));
            }
            own
        });
    }
    Ok(places.into_flattened())
}

/// Each neighbour about as often as its share of the weight says. A lone node draws itself.
fn draw(matrix: &Csr, i: usize) -> [u32; DRAWN] {
    let largest = matrix.row_weights(i).iter().copied().fold(0.0, f64::max);
    let total: f64 = matrix.row_weights(i).iter().map(|w| w / largest).sum();
    let (mut drawn, mut from, mut sum) = ([i as u32; DRAWN], 0, 0.0);
    for (j, weight) in matrix.row(i) {
        sum += weight / largest;
        let to = ((sum / total * DRAWN as f64).round() as usize).clamp(from, DRAWN);
        drawn[from..to].fill(j);
        from = to;
    }
    drawn
}

fn gap(own: Place, other: Place) -> (Place, f32) {
    let gap = [own[0] - other[0], own[1] - other[1]];
    (gap, gap[0] * gap[0] + gap[1] * gap[1])
}

fn pull(own: Place, other: Place) -> Place {
    let (gap, square) = gap(own, other);
    let strength = -2.0 / (1.0 + square);
    gap.map(|x| strength * x)
}

fn push(own: Place, other: Place) -> Place {
    let (gap, square) = gap(own, other);
    let strength = 2.0 / ((1e-3 + square) * (1.0 + square));
    gap.map(|x| (strength * x).clamp(-LONGEST_PUSH, LONGEST_PUSH))
}
