//! Diffusion that keeps each node's few best classes, so that its cost is that of the edges alone.

use super::table::CHUNK;
use crate::error::{Result, require};
use crate::graph::Graph;
use crate::runtime::lanes::F32x16;
use crate::runtime::{Isa, Task, parallel, prefetch, tabulate, vectorize};

/// Classes to a node. With their values they fill one cache line.
pub const KEPT: usize = 8;
/// Smaller values count as none, which keeps products from being subnormal.
const LEAST: f32 = 1e-25;

/// Row-major, with `KEPT` slots for each node. A slot with the value 0 is empty.
#[derive(Debug, Clone, Default)]
pub struct Shortlists {
    pub classes: Vec<u32>,
    pub values: Vec<f32>,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct List {
    classes: [u32; KEPT],
    values: [f32; KEPT],
}

/// Takes `steps` of `u = weights[0] start + weights[1] u + weights[2] P u` from `u = start`, and
/// keeps the largest values after each. They come back in falling order.
pub fn spread(
    graph: &Graph,
    (classes, values): (&[u32], &[f32]),
    weights: [f32; 3],
    steps: usize,
    task: &Task,
) -> Result<Shortlists> {
    let n = graph.n_nodes();
    require!(
        classes.len() == n * KEPT && values.len() == n * KEPT,
        "the lists must have {KEPT} slots for each node."
    );
    let n_classes = classes.iter().max().map_or(0, |&last| last as usize + 1);
    let renumbered = graph.renumbered(task)?;
    let start = tabulate(n, |i| List {
        classes: classes.as_chunks().0[renumbered.order[i] as usize],
        values: values.as_chunks().0[renumbered.order[i] as usize],
    });
    let (mut field, mut next) = (start.clone(), start.clone());
    for _ in 0..steps {
        task.check()?;
        let step = n.div_ceil(64).max(CHUNK);
        parallel(next.chunks_mut(step).enumerate(), |(chunk, lists)| {
            let mut tally = Tally {
                sums: vec![0.0; n_classes],
                touched: Vec::new(),
                count: 0,
                keys: Vec::new(),
            };
            for (i, list) in (chunk * step..).zip(lists) {
                let room = KEPT * (renumbered.walk.width(i) + 2);
                tally.touched.resize(room.max(tally.touched.len()), 0);
                // Memory is slower than the sums, so a later node's neighbours are asked for now.
                for (j, _) in renumbered.walk.row((i + 2).min(n - 1)) {
                    prefetch(&field[j]);
                }
                tally.add(&start[i], weights[0]);
                tally.add(&field[i], weights[1]);
                for (j, chance) in renumbered.walk.row(i) {
                    tally.add(&field[j], weights[2] * chance as f32);
                }
                *list = tally.take_best(&field[i]);
            }
        });
        std::mem::swap(&mut field, &mut next);
    }
    let lists = || renumbered.position.iter().map(|&i| &field[i as usize]);
    Ok(Shortlists {
        classes: lists().flat_map(|list| list.classes).collect(),
        values: lists().flat_map(|list| list.values).collect(),
    })
}

/// The sums for one node. The first `count` of `touched` are the classes that have one.
struct Tally {
    sums: Vec<f32>,
    touched: Vec<u32>,
    count: usize,
    keys: Vec<u64>,
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, list: &List, weight: f32) {
        if weight < 1e-12 || list.values == [0.0; KEPT] {
            return;
        }
        let mut count = self.count;
        for (&class, value) in list.classes.iter().zip(list.values) {
            let sum = &mut self.sums[class as usize];
            self.touched[count] = class;
            count += usize::from(sum.to_bits() == 0);
            *sum += weight * value;
        }
        self.count = count;
    }

    /// A list must hold no class twice. Positive floats are ordered as their bits are, so a value and its class sort as one number.
    /// Among equal values the lowest class wins.
    #[inline(always)]
    fn take_best(&mut self, last: &List) -> List {
        // The node's last classes would fill its list, so nothing below all of them gets in.
        let sums = last.classes.iter().zip(last.values);
        let sums = sums.map(|(&class, value)| self.sums[class as usize] * f32::from(value > 0.0));
        let (least, mut count) = (sums.fold(f32::MAX, f32::min).max(LEAST), 0);
        self.keys.resize(self.touched.len(), 0);
        for &class in &self.touched[..std::mem::take(&mut self.count)] {
            let sum = std::mem::take(&mut self.sums[class as usize]);
            self.keys[count] = u64::from(sum.to_bits()) << 32 | u64::from(!class);
            count += usize::from(sum >= least);
        }
        let mut best = [0; KEPT];
        for mut key in self.keys[..count].iter().copied() {
            for slot in &mut best {
                (*slot, key) = (key.max(*slot), key.min(*slot));
            }
        }
        List {
            classes: best.map(|key| if key == 0 { 0 } else { !(key as u32) }),
            values: best.map(|key| f32::from_bits((key >> 32) as u32)),
        }
    }
}

/// For each point and each of its `slots` classes, the product with that class's row of `slopes`.
pub fn listed_products(
    (points, width): (&[f32], usize),
    slopes: &[f32],
    (classes, slots): (&[u32], usize),
    task: &Task,
) -> Result<Vec<f32>> {
    require!(
        width * slots > 0
            && points.len() / width * slots == classes.len()
            && classes
                .iter()
                .all(|&class| (class as usize) < slopes.len() / width),
        "give classes for each point, and slopes for each class."
    );
    let mut products = vec![0.0; classes.len()];
    let chunks = products
        .chunks_mut(CHUNK * slots)
        .zip(classes.chunks(CHUNK * slots));
    parallel(
        chunks.zip(points.chunks(CHUNK * width)),
        |((products, classes), points)| {
            vectorize!(task.simd, |isa| {
                for (slot, (product, &class)) in products.iter_mut().zip(classes).enumerate() {
                    let point = points[slot / slots * width..][..width].chunks(16);
                    let mut sum = isa.all::<F32x16>(0.0);
                    for (a, b) in point.zip(slopes[class as usize * width..][..width].chunks(16)) {
                        sum = sum + isa.load(F32x16::padded(a)) * isa.load(F32x16::padded(b));
                    }
                    *product = sum.0.sum();
                }
            });
        },
    );
    Ok(products)
}
