//! The exact solution at p = ∞, by steepest paths.
//!
//! Along the steepest path between two fixed nodes the solution is linear. So that path can be
//! fixed too, and then the next. After Kyng, Rao, Sachdeva and Spielman, "Algorithms for Lipschitz
//! learning on graphs", the slope through a random node serves as a pivot: steeper paths lie among
//! the nodes that feel more *pressure* than it, which are settled first, on their own.
//!
//! An edge has the length 1, or in the weighted form 1 over its weight. Distances then need a heap
//! in place of a queue, and carry more rounding.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::error::Result;
use crate::graph::rows::Rows;
use crate::runtime::{Task, scramble};

/// Envelopes that are this close touch. The values lie within 1/2 of zero.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
const WEIGHTED_ROUNDING: f64 = 64.0 * f64::EPSILON;
const FIXED: u32 = u32::MAX;

/// Overwrites `values` where they are not `held`. False if that would read more than `budget` edges,
/// and then some are left as they were. The weighted form has the nodes' `degree`.
pub(super) fn solve(
    rows: &Rows,
    degree: Option<&[f64]>,
    values: &mut [f64],
    held: impl Fn(usize) -> bool,
    mut budget: usize,
    task: &Task,
) -> Result<bool> {
    let n = values.len();
    let mut search = Search {
        rows,
        degree,
        marks: (0..n).map(|i| if held(i) { FIXED } else { 0 }).collect(),
        mark: 0,
        envelopes: [vec![0.0; n], vec![0.0; n]],
        values,
        part: Vec::new(),
        borders: Vec::new(),
    };
    // Each is a set of nodes in which all paths steeper than a floor are to be fixed.
    let mut pending = vec![((0..n as u32).collect::<Vec<_>>(), -1.0)];
    while let Some((mut nodes, floor)) = pending.pop() {
        nodes.retain(|&i| search.marks[i as usize] != FIXED);
        let inside = search.next_mark();
        nodes
            .iter()
            .for_each(|&i| search.marks[i as usize] = inside);
        let first = scramble(inside.into()) as usize % nodes.len().max(1);
        for &pivot in nodes[first..].iter().chain(&nodes[..first]) {
            if search.marks[pivot as usize] != inside {
                continue;
            }
            task.check()?;
            let edges = match degree {
                Some(degree) => search.explore_weighted(pivot, inside, degree),
                None => search.explore(pivot, inside),
            };
            let Some(left) = budget
                .checked_sub(3 * edges)
                .filter(|_| search.mark < FIXED - 9)
            else {
                return Ok(false);
            };
            budget = left;
            search.settle(floor, &mut pending);
        }
    }
    Ok(true)
}

/// A free node next to fixed ones.
#[derive(Clone, Copy)]
struct Border {
    node: u32,
    /// The distance from the pivot to those neighbours, and that of its last edge alone.
    steps: f64,
    last: f64,
    /// Their highest value, and minus their lowest.
    ends: [f64; 2],
}

/// A node in a heap, whose top has the largest `key`. It is `distance` from the value `origin`.
struct Reached {
    key: f64,
    node: u32,
    origin: f64,
    distance: f64,
}

impl PartialEq for Reached {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Reached {}

impl PartialOrd for Reached {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Reached {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.total_cmp(&other.key)
    }
}

struct Search<'a> {
    rows: &'a Rows,
    degree: Option<&'a [f64]>,
    values: &'a mut [f64],
    /// `FIXED`, or else the last search that reached the node.
    marks: Vec<u32>,
    mark: u32,
    /// The pivot's part of the set, connected through free nodes.
    part: Vec<u32>,
    borders: Vec<Border>,
    /// At a given slope: the least that a node's value can be, and minus the most.
    envelopes: [Vec<f64>; 2],
}

impl Search<'_> {
    fn next_mark(&mut self) -> u32 {
        self.mark += 1;
        self.mark
    }

    /// Finds the part and its borders, breadth first. Returns how many edges it has.
    fn explore(&mut self, pivot: u32, inside: u32) -> usize {
        let seen = self.next_mark();
        self.part.clear();
        self.borders.clear();
        self.part.push(pivot);
        self.marks[pivot as usize] = seen;
        let (mut next, mut level_end, mut steps, mut edges) = (0, 1, 1.0, 0);
        while let Some(&node) = self.part.get(next) {
            if next == level_end {
                (level_end, steps) = (self.part.len(), steps + 1.0);
            }
            let mut ends = [f64::MIN; 2];
            for (j, _) in self.rows.row(node as usize) {
                if self.marks[j] == inside {
                    self.marks[j] = seen;
                    self.part.push(j as u32);
                } else if self.marks[j] == FIXED {
                    ends = [ends[0].max(self.values[j]), ends[1].max(-self.values[j])];
                }
            }
            if ends[0] > f64::MIN {
                self.borders.push(Border {
                    node,
                    steps,
                    last: 1.0,
                    ends,
                });
            }
            (next, edges) = (next + 1, edges + self.rows.width(node as usize) + 8);
        }
        edges
    }

    /// [`Self::explore`] by Dijkstra's method, with a border for each edge to a fixed node.
    fn explore_weighted(&mut self, pivot: u32, inside: u32, degree: &[f64]) -> usize {
        let (queued, seen, rows) = (self.next_mark(), self.next_mark(), self.rows);
        self.part.clear();
        self.borders.clear();
        let at = |node, distance: f64| Reached {
            key: -distance,
            node,
            origin: 0.0,
            distance,
        };
        let (mut heap, mut edges) = (BinaryHeap::from([at(pivot, 0.0)]), 0);
        let nearest = &mut self.envelopes[0];
        while let Some(Reached { node, distance, .. }) = heap.pop() {
            if std::mem::replace(&mut self.marks[node as usize], seen) == seen {
                continue;
            }
            self.part.push(node);
            for (j, last) in lengths(rows, degree, node) {
                let (steps, mark) = (distance + last, self.marks[j]);
                if mark == FIXED {
                    let ends = [self.values[j], -self.values[j]];
                    self.borders.push(Border {
                        node,
                        steps,
                        last,
                        ends,
                    });
                } else if mark == inside || mark == queued && steps < nearest[j] {
                    (self.marks[j], nearest[j]) = (queued, steps);
                    heap.push(at(j as u32, steps));
                }
            }
            edges += rows.width(node as usize) + 8;
        }
        edges
    }

    /// [`Self::envelope`] by Dijkstra's method.
    fn envelope_weighted(&mut self, side: usize, slope: f64, degree: &[f64]) {
        let (inside, seen, rows) = (self.mark, self.next_mark(), self.rows);
        let (envelope, mut heap) = (&mut self.envelopes[side], BinaryHeap::new());
        self.part
            .iter()
            .for_each(|&i| envelope[i as usize] = f64::MIN);
        let mut reach = |node: usize, origin: f64, distance: f64, heap: &mut BinaryHeap<_>| {
            let key = origin - slope * distance;
            if key > envelope[node] {
                envelope[node] = key;
                heap.push(Reached {
                    key,
                    node: node as u32,
                    origin,
                    distance,
                });
            }
        };
        for border in &self.borders {
            reach(
                border.node as usize,
                border.ends[side],
                border.last,
                &mut heap,
            );
        }
        while let Some(Reached {
            node,
            origin,
            distance,
            ..
        }) = heap.pop()
        {
            if std::mem::replace(&mut self.marks[node as usize], seen) == inside {
                for (j, length) in
                    lengths(rows, degree, node).filter(|&(j, _)| self.marks[j] == inside)
                {
                    reach(j, origin, distance + length, &mut heap);
                }
            }
        }
    }

    /// The steepest slope from a fixed node through the pivot to another, by Newton's method.
    fn pivot_slope(&self) -> f64 {
        let mut slope = 0.0;
        loop {
            let [high, low] = [0, 1].map(|side| {
                let reach = |border: &&Border| border.ends[side] - slope * border.steps;
                let best = self
                    .borders
                    .iter()
                    .max_by(|a, b| reach(a).total_cmp(&reach(b)));
                best.map_or((0.0, 1.0), |border| (border.ends[side], border.steps))
            });
            let steeper = (high.0 + low.0) / (high.1 + low.1);
            if steeper <= slope {
                return slope;
            }
            slope = steeper;
        }
    }

    /// Spreads one side's values from the borders, losing `slope` with each step. Nodes are reached
    /// in falling order, so a queue and the sorted borders do the work of a heap.
    fn envelope(&mut self, side: usize, slope: f64) {
        let (inside, seen) = (self.mark, self.next_mark());
        self.borders
            .sort_unstable_by(|a, b| b.ends[side].total_cmp(&a.ends[side]));
        // A value is its origin less a multiple of the slope, so that rounding does not add up.
        let (mut queue, mut next) = (Vec::<(u32, f64, f64)>::with_capacity(self.part.len()), 0);
        let mut borders = self.borders.iter().peekable();
        while queue.len() < self.part.len() {
            let mut reach = |node: usize, origin: f64, steps: f64, queue: &mut Vec<_>| {
                if self.marks[node] == inside {
                    (self.marks[node], self.envelopes[side][node]) = (seen, origin - slope * steps);
                    queue.push((node as u32, origin, steps));
                }
            };
            let front = queue.get(next).copied();
            let level = front.map_or(f64::MIN, |(_, origin, steps)| origin - slope * steps);
            if let Some(border) = borders.next_if(|border| border.ends[side] >= level) {
                reach(border.node as usize, border.ends[side], 1.0, &mut queue);
            } else if let Some((node, origin, steps)) = front {
                for (j, _) in self.rows.row(node as usize) {
                    reach(j, origin, steps + 1.0, &mut queue);
                }
                next += 1;
            } else {
                break;
            }
        }
    }

    /// Fixes the part's steepest paths if the pivot is on one, and leaves the rest in `pending`.
    fn settle(&mut self, floor: f64, pending: &mut Vec<(Vec<u32>, f64)>) {
        if self.borders.is_empty() {
            return;
        }
        let own = self.pivot_slope();
        let slope = own.max(floor);
        (0..2).for_each(|side| match self.degree {
            Some(degree) => self.envelope_weighted(side, slope, degree),
            None => self.envelope(side, slope),
        });
        let rounding = self.degree.map_or(ROUNDING, |_| WEIGHTED_ROUNDING);
        let [least, most] = &self.envelopes;
        let pressure = |i: u32| least[i as usize] + most[i as usize];
        let pressed: Vec<_> = self
            .part
            .iter()
            .copied()
            .filter(|&i| pressure(i) > rounding)
            .collect();
        if own <= floor {
            pending.push((pressed, floor));
            return;
        }
        pending.push((self.part.clone(), floor));
        if !pressed.is_empty() {
            pending.push((pressed, slope));
            return;
        }
        for &i in self.part.iter().filter(|&&i| pressure(i) >= -rounding) {
            let i = i as usize;
            (self.values[i], self.marks[i]) = ((least[i] - most[i]) / 2.0, FIXED);
        }
    }
}

/// The neighbours of a node with the lengths of their edges. Padding has none.
fn lengths(rows: &Rows, degree: &[f64], node: u32) -> impl Iterator<Item = (usize, f64)> {
    let (edges, degree) = (rows.row(node as usize), degree[node as usize]);
    edges
        .map(move |(j, chance)| (j, 1.0 / (degree * chance)))
        .filter(|(_, length)| *length < 1e100)
}
