//! The pointers of one function, and the ways in which their values flow into each other.
//!
//! Pointers that are joined by a flow or a comparison form a web. A web is lowered as a whole or not at all.

use rustc_hash::FxHashMap;

use super::roots::{Root, Tag, Targets};
use crate::repair::tree::{DeclaratorId, ExprId};

pub type PointId = usize;

/// A pointer variable, an array of them, or an expression that is a pointer or is reached through one.
pub struct Point {
    pub targets: Targets,
    /// If it lies in a struct, how well it is aligned at best.
    pub alignment: u32,
    flows_to: Vec<PointId>,
    /// Leads to the point that stands for the web, which has the fields below.
    leader: PointId,
    members: u32,
    /// Something in the web is beyond us, so all of it stays as it is.
    is_spoiled: bool,
}

/// What the lowered text of an expression is made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Null,
    Root(Tag),
    /// A pointer variable, an array of them, or a part of such an array.
    Variable(DeclaratorId),
    /// An integer that is made a pointer again.
    Integer,
    /// Its operands. For an lvalue that is reached through a pointer, the lowered text is its address.
    Derived,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub point: PointId,
    pub form: Form,
    /// What is around it takes the lowered value as it is.
    pub is_absorbed: bool,
}

#[derive(Default)]
pub struct Graph {
    pub points: Vec<Point>,
    pub nodes: FxHashMap<ExprId, Node>,
    pub variables: FxHashMap<DeclaratorId, PointId>,
    pub tags: FxHashMap<DeclaratorId, Tag>,
    roots: Vec<Root>,
}

impl Graph {
    pub fn add_point(&mut self, targets: Targets) -> PointId {
        let leader = self.points.len();
        let (alignment, flows_to) = (u32::MAX, Vec::new());
        self.points.push(Point { targets, alignment, flows_to, leader, members: 1, is_spoiled: false });
        leader
    }

    pub fn tag(&mut self, root: Root) -> Tag {
        *self.tags.entry(root.variable).or_insert_with(|| {
            self.roots.push(root);
            self.roots.len()
        })
    }

    pub fn root(&self, tag: Tag) -> &Root {
        &self.roots[tag - 1]
    }

    pub fn point(&self, expr: ExprId) -> &Point {
        &self.points[self.nodes[&expr].point]
    }

    /// The nodes, inner ones first.
    pub fn in_order(&self) -> Vec<(ExprId, Node)> {
        let mut nodes: Vec<_> = self.nodes.iter().map(|(&expr, &node)| (expr, node)).collect();
        tiny_sort::stable::sort_by_key(&mut nodes, |(expr, _)| expr.index());
        nodes
    }

    pub fn web(&self, mut point: PointId) -> PointId {
        while self.points[point].leader != point {
            point = self.points[point].leader;
        }
        point
    }

    pub fn join(&mut self, a: PointId, b: PointId) {
        let (a, b) = (self.web(a), self.web(b));
        let (small, large) = if self.points[a].members <= self.points[b].members { (a, b) } else { (b, a) };
        if small != large {
            self.points[small].leader = large;
            self.points[large].members += self.points[small].members;
            self.points[large].is_spoiled |= self.points[small].is_spoiled;
        }
    }

    pub fn flow(&mut self, from: PointId, to: PointId) {
        self.points[from].flows_to.push(to);
        self.join(from, to);
    }

    pub fn spoil(&mut self, point: PointId) {
        let web = self.web(point);
        self.points[web].is_spoiled = true;
    }

    pub fn is_spoiled(&self, point: PointId) -> bool {
        self.points[self.web(point)].is_spoiled
    }

    /// Gives each point the targets of all that flows into it, and the worst alignment.
    pub fn propagate(&mut self) {
        let mut waiting: Vec<_> = (0..self.points.len()).rev().collect();
        while let Some(from) = waiting.pop() {
            for edge in 0..self.points[from].flows_to.len() {
                let Point { targets, alignment, ref flows_to, .. } = self.points[from];
                let to = flows_to[edge];
                let point = &mut self.points[to];
                let merged = (point.targets.with(targets), point.alignment.min(alignment));
                if merged != (point.targets, point.alignment) {
                    (point.targets, point.alignment) = merged;
                    waiting.push(to);
                }
            }
        }
    }
}
