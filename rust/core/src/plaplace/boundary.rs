//! The labelled nodes and their values, checked and located in the solvers' numbering.

use super::problem::Problem;
use crate::error::{Result, require};
use crate::graph::Graph;
use crate::graph::operator::Operator;
use crate::graph::renumbered::RenumberedGraph;
use crate::runtime::{Task, tabulate};

pub(super) const NONE: u32 = u32::MAX;

/// A valid problem, indexed by position in the renumbered graph.
pub(super) struct Boundary<'a> {
    pub renumbered: &'a RenumberedGraph,
    pub operator: Operator,
    /// For the weighted form, what a sweep applies at each position.
    pub weighted: Option<Vec<Operator>>,
    pub problem: Problem<'a>,
    /// At each position, its row of the given values or `NONE`.
    pub given: Vec<u32>,
    /// For each component, its number among those with a label or `NONE`.
    part: Vec<u32>,
    pub n_labeled_components: usize,
}

impl<'a> Boundary<'a> {
    pub fn new(
        graph: &'a Graph,
        operator: Operator,
        problem: Problem<'a>,
        task: &Task,
    ) -> Result<Self> {
        let (
            Problem {
                nodes,
                values,
                columns,
                start,
                weighted,
            },
            n,
        ) = (problem, graph.n_nodes());
        require!(
            !nodes.is_empty(),
            "nodes is empty. Label at least one node."
        );
        require!(
            columns > 0 && values.len() == nodes.len() * columns,
            "values must have one row for each of nodes, and at least one column."
        );
        require!(
            start.is_none_or(|start| start.len() == n * columns),
            "start must have one row for each node of the graph, and as many columns as values."
        );
        let renumbered = graph.renumbered(task)?;
        let (mut given, mut part) = (vec![NONE; n], vec![NONE; renumbered.n_components()]);
        let mut n_labeled_components = 0;
        let row = |index: usize| &values[index * columns..][..columns];
        for (index, &node) in nodes.iter().enumerate() {
            require!(
                (node as usize) < n,
                "nodes[{index}] is {node}, but the graph has {n} nodes, numbered from 0."
            );
            require!(
                row(index).iter().all(|value| value.is_finite()),
                "values[{index}] is not finite. Leave node {node} out of nodes if it has no value."
            );
            let place = renumbered.position[node as usize] as usize;
            let earlier = std::mem::replace(&mut given[place], index as u32);
            require!(
                earlier == NONE || row(earlier as usize) == row(index),
                "nodes lists node {node} twice, at {earlier} and {index}, with different values. Keep one."
            );
            let part = &mut part[renumbered.component[place] as usize];
            if *part == NONE {
                *part = n_labeled_components as u32;
                n_labeled_components += 1;
            }
        }
        let stepping =
            |i: usize| operator.stepping(renumbered.degree[i], renumbered.walk.weights(i));
        Ok(Self {
            renumbered,
            operator,
            // At p = 2 the two forms are one.
            weighted: (weighted && operator.player > 0.0).then(|| tabulate(n, stepping)),
            problem,
            given,
            part,
            n_labeled_components,
        })
    }

    /// The number of a position's component among those with a label, or `NONE`.
    pub fn labeled_component(&self, place: usize) -> u32 {
        self.part[self.renumbered.component[place] as usize]
    }

    /// Whether the equation applies at a position.
    pub fn is_free(&self, place: usize) -> bool {
        self.given[place] == NONE && self.labeled_component(place) != NONE
    }

    pub fn free(&self) -> Vec<bool> {
        (0..self.given.len())
            .map(|place| self.is_free(place))
            .collect()
    }

    /// The positions of the labelled nodes, in the caller's order.
    pub fn labeled_places(&self) -> impl Iterator<Item = usize> {
        let nodes = self.problem.nodes.iter();
        nodes.map(|&node| self.renumbered.position[node as usize] as usize)
    }

    pub fn reachable(&self) -> Vec<bool> {
        self.renumbered
            .position
            .iter()
            .map(|&place| self.labeled_component(place as usize) != NONE)
            .collect()
    }
}
