//! Reduced points sorted into cells by k-means. A query reads only the cells nearest to it.

use std::ops::Range;

use rand::seq::index;

use super::dots::TILE;
use super::panels::{EMPTY, PANEL, Panels, Query, filled};
use super::reduced::{AXES, Point};
use super::select::{Selector, key, least};
use crate::error::Result;
use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{Simd, Stream, Task, parallel};

/// Cells for each square root of the points. Their centres then cost a third of a search.
const DENSITY: f64 = 2.6;
const ROUNDS: usize = 3;
const SAMPLE_PER_CELL: usize = 14;

pub(super) struct Cells {
    centres: Panels,
    points: Panels,
    /// The first panel of each cell, and one more.
    starts: Vec<usize>,
}

/// Memory that one worker reuses from group to group of queries.
#[derive(Default)]
pub(super) struct Workspace {
    selector: Selector,
    distances: Vec<F32x16>,
    /// The panel of each of `distances`.
    panels: Vec<u32>,
    /// Each is a cell, a query, and where its distances to that cell start.
    visits: Vec<(u32, u32, usize)>,
}

impl Cells {
    pub fn new(points: &[Point], width: usize, random: &mut Stream, task: &Task) -> Result<Self> {
        let (n, count) = (
            points.len(),
            (DENSITY * (points.len() as f64).sqrt()) as usize,
        );
        let sample = index::sample(random, n, n.min(SAMPLE_PER_CELL * count));
        let sample: Vec<_> = sample.iter().map(|i| points[i]).collect();
        let mut centres = sample[..count.min(sample.len())].to_vec();
        for _ in 0..ROUNDS {
            let homes = homes(&Panels::of_all(&centres, width), &sample, task)?;
            centres = means(&sample, &homes, centres.len());
        }
        let centres = chained(&centres, width, task.simd);
        let mut members = vec![Vec::new(); centres.len()];
        for (i, home) in (0..).zip(homes(&Panels::of_all(&centres, width), points, task)?) {
            members[home as usize].push(i);
        }
        // Equal points all choose one cell. It is cut up, so that no query has to read them all.
        let largest = (6 * n / count).next_multiple_of(PANEL);
        let (mut kept, mut panels, mut starts) = (Vec::new(), Vec::new(), vec![0]);
        for (&centre, members) in centres.iter().zip(&members) {
            for piece in members.chunks(largest) {
                panels.extend(piece.chunks(PANEL).map(filled));
                kept.push(centre);
                starts.push(panels.len());
            }
        }
        Ok(Self {
            centres: Panels::of_all(&kept, width),
            points: Panels::new(points, panels, width),
            starts,
        })
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    fn panels(&self, cell: usize) -> Range<usize> {
        self.starts[cell]..self.starts[cell + 1]
    }

    /// Each point with its cell. Similar points are close in this order.
    pub fn members(&self) -> impl Iterator<Item = (u32, usize)> {
        (0..self.len()).flat_map(|cell| {
            let members = self.points.members[self.panels(cell)].as_flattened();
            members
                .iter()
                .filter(|&&i| i != EMPTY)
                .map(move |&i| (i, cell))
        })
    }

    /// The places of `queries`, with similar ones close.
    pub fn order(&self, queries: &[Point], task: &Task) -> Result<Vec<u32>> {
        let homes = homes(&self.centres, queries, task)?;
        let mut order: Vec<_> = (0..queries.len() as u32).collect();
        order.sort_by_key(|&i| homes[i as usize]);
        Ok(order)
    }

    /// For each cell, how many are nearer to the query.
    pub fn ranks(&self, query: &Point, simd: Simd) -> Vec<usize> {
        let distances = to_all(&self.centres, &[query.into()], simd);
        let to_cell = |cell: usize| key(distances[cell / PANEL].0[cell % PANEL], cell);
        let mut keys: Vec<_> = (0..self.len()).map(to_cell).collect();
        keys.sort_unstable();
        let mut ranks = vec![0; keys.len()];
        for (rank, key) in keys.into_iter().enumerate() {
            ranks[key as u32 as usize] = rank;
        }
        ranks
    }

    /// Calls `found` with each query's place, and the `count` nearest points in its nearest cells.
    pub fn shortlists(
        &self,
        queries: &[Query],
        (probes, count): (usize, usize),
        work: &mut Workspace,
        simd: Simd,
        mut found: impl FnMut(usize, &[u32]),
    ) {
        let (to_centres, mut ends) = (to_all(&self.centres, queries, simd), vec![0]);
        work.visits.clear();
        work.panels.clear();
        for (query, distances) in (0..).zip(to_centres.chunks(self.centres.len())) {
            for cell in work.selector.smallest(simd, distances, probes) {
                // An empty lane can look near to a query that overflowed.
                if cell < self.len() {
                    work.visits.push((cell as u32, query, work.panels.len()));
                    work.panels
                        .extend(self.panels(cell).map(|panel| panel as u32));
                }
            }
            ends.push(work.panels.len());
        }
        work.distances.resize(
            work.panels.len().max(work.distances.len()),
            F32x16::all(0.0),
        );
        // A cell is read once, for all the queries that visit it.
        work.visits.sort_unstable_by_key(|visit| visit.0);
        let mut visitors = Vec::new();
        for visits in work.visits.chunk_by(|a, b| a.0 == b.0) {
            visitors.clear();
            visitors.extend(
                visits
                    .iter()
                    .map(|&(_, query, start)| (&queries[query as usize], start)),
            );
            self.points.distances(
                simd,
                &visitors,
                self.panels(visits[0].0 as usize),
                &mut work.distances,
            );
        }
        let mut shortlist = Vec::new();
        for (query, ends) in ends.windows(2).enumerate() {
            let (distances, panels) = (&work.distances[ends[0]..ends[1]], &work.panels[ends[0]..]);
            let member =
                |place: usize| self.points.members[panels[place / PANEL] as usize][place % PANEL];
            shortlist.clear();
            shortlist.extend(
                work.selector
                    .smallest(simd, distances, count)
                    .map(member)
                    .filter(|&i| i != EMPTY),
            );
            found(query, &shortlist);
        }
    }
}

/// A row of distances for each query.
fn to_all(panels: &Panels, queries: &[Query], simd: Simd) -> Vec<F32x16> {
    let mut distances = vec![F32x16::all(0.0); queries.len() * panels.len()];
    let starts: Vec<_> = queries.iter().zip((0..).step_by(panels.len())).collect();
    panels.distances(simd, &starts, 0..panels.len(), &mut distances);
    distances
}

/// The nearest centre of each point.
fn homes(centres: &Panels, points: &[Point], task: &Task) -> Result<Vec<u32>> {
    let chunks = parallel(points.chunks(256), |points| {
        task.check()?;
        let mut homes = Vec::new();
        for tile in points.chunks(TILE) {
            let queries: Vec<Query> = tile.iter().map(Query::from).collect();
            for distances in to_all(centres, &queries, task.simd).chunks(centres.len()) {
                let home = centres.members.as_flattened()[least(task.simd, distances)];
                homes.push(if home == EMPTY { 0 } else { home });
            }
        }
        Ok(homes)
    });
    Ok(chunks.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// Of the cells that have any points.
fn means(points: &[Point], homes: &[u32], count: usize) -> Vec<Point> {
    let mut sums = vec![([0.0; AXES], 0.0); count];
    for (point, &home) in points.iter().zip(homes) {
        let (sum, size) = &mut sums[home as usize];
        sum.iter_mut()
            .zip(point.steps)
            .for_each(|(sum, step)| *sum += f32::from(step) * point.scale);
        *size += 1.0;
    }
    let mean = |(sum, size): &([f32; AXES], f32)| Point::new(&sum.map(|sum| sum / size));
    sums.iter().filter(|sum| sum.1 > 0.0).map(mean).collect()
}

/// Each centre is followed by the nearest that is left, so that a cell's queries find what the last
/// cell's have brought into the cache.
fn chained(centres: &[Point], width: usize, simd: Simd) -> Vec<Point> {
    let (panels, mut left) = (
        Panels::of_all(centres, width),
        (1..centres.len()).collect::<Vec<_>>(),
    );
    let mut chain = vec![centres[0]];
    while !left.is_empty() {
        let distances = to_all(&panels, &[(&chain[chain.len() - 1]).into()], simd);
        let keys = left.iter().enumerate();
        let nearest = keys
            .map(|(place, &k)| key(distances[k / PANEL].0[k % PANEL], place))
            .min();
        chain.push(centres[left.swap_remove(nearest.unwrap_or(0) as u32 as usize)]);
    }
    chain
}
