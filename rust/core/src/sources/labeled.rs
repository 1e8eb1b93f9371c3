//! A graph with its labels, checked and located in the solvers' numbering.

use super::table::Table;
use crate::diffusion::polynomial;
use crate::error::{Result, require};
use crate::graph::Graph;
use crate::graph::renumbered::RenumberedGraph;
use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{Task, tabulate};

pub(super) const NONE: u32 = u32::MAX;

/// A node may stand for several rows that were merged, so the caller says what each one weighs.
#[derive(Debug, Clone, Copy)]
pub struct Problem<'a> {
    pub graph: &'a Graph,
    /// For each node: its rows, their total degree, and the share of it that leaves the node.
    pub sizes: &'a [f64],
    pub degrees: &'a [f64],
    pub rates: &'a [f64],
    /// The labelled nodes, and their classes.
    pub nodes: &'a [u32],
    pub codes: &'a [u32],
    pub n_classes: usize,
}

/// A *part* is a component that holds a label. Part 0 is all the other components.
pub(super) struct Labeled<'a> {
    pub problem: Problem<'a>,
    pub renumbered: &'a RenumberedGraph,
    /// At each position: its given class or `NONE`, and its part.
    pub code: Vec<u32>,
    pub part: Vec<u32>,
    pub n_parts: usize,
    /// For each part a row, with 1 for the classes that have a label in it.
    present: Vec<F32x16>,
    pub task: &'a Task,
}

impl<'a> Labeled<'a> {
    pub fn new(problem: Problem<'a>, task: &'a Task) -> Result<Self> {
        let (n, width) = (
            problem.graph.n_nodes(),
            problem.n_classes.div_ceil(F32x16::N),
        );
        let lengths = [problem.sizes, problem.degrees, problem.rates].map(<[_]>::len);
        require!(
            lengths == [n; 3] && problem.nodes.len() == problem.codes.len() && width > 0,
            "give a size, a degree and a rate for each node, and a class for each label."
        );
        let renumbered = problem.graph.renumbered(task)?;
        let (mut code, mut parts) = (vec![NONE; n], vec![0; renumbered.n_components()]);
        let mut present = vec![F32x16::all(0.0); width];
        for (&node, &class) in problem.nodes.iter().zip(problem.codes) {
            require!(
                (node as usize) < n && (class as usize) < problem.n_classes,
                "the label {class} of node {node} is out of range."
            );
            let place = renumbered.position[node as usize] as usize;
            let part = &mut parts[renumbered.component[place] as usize];
            if *part == 0 {
                *part = present.len() / width;
                present.resize(present.len() + width, F32x16::all(0.0));
            }
            code[place] = class;
            present[*part * width + class as usize / F32x16::N].0[class as usize % F32x16::N] = 1.0;
        }
        let part = renumbered.component.iter();
        Ok(Self {
            problem,
            renumbered,
            code,
            part: part.map(|&own| parts[own as usize] as u32).collect(),
            n_parts: present.len() / width,
            present,
            task,
        })
    }

    pub fn read(&self, values: &[f32]) -> Result<Table<'a>> {
        Table::read(self.renumbered, values, self.problem.n_classes)
    }

    /// A number for each node, at its position.
    pub fn placed(&self, values: &[f64]) -> Vec<f64> {
        self.renumbered.placed(values)
    }

    pub fn parts(&self) -> (&[u32], usize) {
        (&self.part, self.n_parts)
    }

    /// The classes that reach a position.
    #[inline(always)]
    pub fn present(&self, i: usize, width: usize) -> &[F32x16] {
        &self.present[self.part[i] as usize * width..][..width]
    }

    /// Overwrites the row of a labelled position with its indicator.
    #[inline(always)]
    pub fn clamp(&self, i: usize, row: &mut [F32x16]) {
        if self.code[i] != NONE {
            row.fill(F32x16::all(0.0));
            row[self.code[i] as usize / F32x16::N].0[self.code[i] as usize % F32x16::N] = 1.0;
        }
    }

    /// Weights that sum to 1 over each part. Scores spike at the labels, so those of a part
    /// together weigh as two rows.
    pub fn averaging(&self) -> Vec<f32> {
        let mut weights = self.placed(self.problem.sizes);
        let (mut labels, mut totals) = (vec![0.0; self.n_parts], vec![0.0; self.n_parts]);
        let places = || {
            let nodes = self.problem.nodes.iter();
            nodes.map(|&node| self.renumbered.position[node as usize] as usize)
        };
        places().for_each(|i| labels[self.part[i] as usize] += 1.0);
        places().for_each(|i| weights[i] = 2.0 / labels[self.part[i] as usize]);
        for (&part, weight) in self.part.iter().zip(&weights) {
            totals[part as usize] += weight;
        }
        tabulate(weights.len(), |i| {
            (weights[i] / totals[self.part[i] as usize]) as f32
        })
    }

    /// Applies a Chebyshev series of the walk, whose `rates` are by position.
    pub fn diffuse(&self, table: &mut Table, rates: &[f64], series: &[f64]) -> Result<()> {
        for batch in &mut table.batches {
            *batch = polynomial(&self.renumbered.walk, rates, series, batch, self.task)?;
        }
        Ok(())
    }
}
