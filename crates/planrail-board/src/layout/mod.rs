//! Where each step of a graph is drawn, left to right. It depends on the dependencies alone, so a change of status
//! moves nothing.
//!
//! Steps are put in columns, arrows that skip a column get a lane through it, each column is ordered to keep crossings
//! few, and then everything moves as near to its neighbours as that order allows.

mod order;
mod place;

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};

use planrail_core::plan::Items;

/// The size of a step in pixels. `graph.css` has the same.
pub const STEP_WIDTH: i32 = 216;
pub const STEP_HEIGHT: i32 = 80;
const COLUMN_GAP: i32 = 52;
const MARGIN: i32 = 8;

/// When arrows skip more columns than this in all, they are drawn straight, behind the steps.
const MOST_LANE_CELLS: usize = 30_000;
const LAYOUTS_KEPT: usize = 8;

#[derive(Debug, PartialEq)]
pub struct Layout {
    /// The top left corner of each step, in plan order.
    pub corners: Vec<(i32, i32)>,
    pub arrows: Vec<Arrow>,
    pub width: i32,
    pub height: i32,
}

#[derive(Debug, PartialEq)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    /// SVG path data.
    pub path: String,
}

/// Each step's dependencies, by position.
type Dependencies = Vec<Vec<usize>>;

/// The latest layouts, since a page is drawn far more often than its graph changes.
#[derive(Default)]
pub struct Layouts(Mutex<Vec<(Dependencies, Arc<Layout>)>>);

impl Layouts {
    pub fn of(&self, items: &Items) -> Arc<Layout> {
        let dependencies = dependencies(items);
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, layout)) = kept.iter().find(|(known, _)| *known == dependencies) {
            return layout.clone();
        }
        let layout = Arc::new(Layout::new(&dependencies, &items.topological()));
        kept.insert(0, (dependencies, layout.clone()));
        kept.truncate(LAYOUTS_KEPT);
        layout
    }
}

pub fn dependencies(items: &Items) -> Dependencies {
    items.iter().map(|item| item.blocked_by.iter().filter_map(|id| items.position(id)).collect()).collect()
}

/// Steps, then the cells of lanes. A link only ever joins neighbouring columns.
#[derive(Default)]
struct Grid {
    steps: usize,
    columns: Vec<Vec<usize>>,
    left: Vec<Vec<usize>>,
    right: Vec<Vec<usize>>,
}

/// Long arrows that share an end share a lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lane {
    From(usize),
    To(usize),
}

impl Layout {
    fn new(dependencies: &Dependencies, topological: &[usize]) -> Layout {
        let column = columns(dependencies, topological);
        let (mut grid, routes) = Grid::new(dependencies, &column);
        order::untangle(&mut grid);
        let middles = place::middles(&grid);
        let x = |column: usize| MARGIN + column as i32 * (STEP_WIDTH + COLUMN_GAP);
        let top = |cell: usize| middles[cell] - STEP_HEIGHT / 2;
        let shift = MARGIN - (0..middles.len()).map(top).min().unwrap_or(0);
        let arrow = |route: &Vec<usize>| {
            let (from, to) = (route[0], route[route.len() - 1]);
            let lanes = (column[from]..).zip(&route[..route.len() - 1]).map(|(column, cell)| (column, *cell));
            let stops = lanes.chain([(column[to], to)]).map(|(column, cell)| (x(column), middles[cell] + shift));
            Arrow { from, to, path: path(stops.collect()) }
        };
        Layout {
            corners: (0..grid.steps).map(|step| (x(column[step]), top(step) + shift)).collect(),
            arrows: routes.iter().map(arrow).collect(),
            width: x(grid.columns.len()) - COLUMN_GAP + MARGIN,
            height: (0..middles.len()).map(top).max().unwrap_or(0) + shift + STEP_HEIGHT + MARGIN,
        }
    }
}

/// A step goes right of everything that it waits for. A layer too tall for a screen is folded into several columns.
fn columns(dependencies: &Dependencies, topological: &[usize]) -> Vec<usize> {
    let mut layer = vec![0; dependencies.len()];
    for &step in topological {
        layer[step] = dependencies[step].iter().map(|dependency| layer[*dependency] + 1).max().unwrap_or(0);
    }
    let mut layers = vec![Vec::new(); layer.iter().max().map_or(0, |last| last + 1)];
    for (step, layer) in layer.into_iter().enumerate() {
        layers[layer].push(step);
    }
    let tallest = (2 * dependencies.len()).isqrt().max(8);
    let folded = layers.iter().flat_map(|steps| steps.chunks(steps.len().div_ceil(steps.len().div_ceil(tallest))));
    let mut column = vec![0; dependencies.len()];
    for (index, steps) in folded.enumerate() {
        steps.iter().for_each(|step| column[*step] = index);
    }
    column
}

impl Grid {
    /// Also returns the cells that each arrow passes, from its dependency to its step.
    fn new(dependencies: &Dependencies, column: &[usize]) -> (Grid, Vec<Vec<usize>>) {
        let count = column.iter().max().map_or(0, |last| last + 1);
        let mut grid = Grid { steps: column.len(), columns: vec![Vec::new(); count], ..Grid::default() };
        for column in column {
            grid.add(*column);
        }
        let arrows = || dependencies.iter().enumerate().flat_map(|(to, all)| all.iter().map(move |from| (*from, to)));
        let skipped = |(from, to): (usize, usize)| column[from] + 1..column[to];
        let with_lanes = arrows().map(|arrow| skipped(arrow).len()).sum::<usize>() <= MOST_LANE_CELLS;
        let mut demand: HashMap<Lane, usize> = HashMap::new();
        for (from, to) in arrows().filter(|arrow| !skipped(*arrow).is_empty()) {
            *demand.entry(Lane::From(from)).or_default() += 1;
            *demand.entry(Lane::To(to)).or_default() += 1;
        }
        let mut cells = HashMap::new();
        let mut routes = Vec::new();
        for (from, to) in arrows() {
            let mut route = vec![from];
            if with_lanes || skipped((from, to)).is_empty() {
                let lane = std::cmp::max_by_key(Lane::To(to), Lane::From(from), |lane| demand.get(lane).copied());
                route.extend(skipped((from, to)).map(|at| *cells.entry((lane, at)).or_insert_with(|| grid.add(at))));
                route.iter().zip(route.iter().skip(1).chain([&to])).for_each(|(left, right)| grid.link(*left, *right));
            }
            route.push(to);
            routes.push(route);
        }
        for links in grid.left.iter_mut().chain(&mut grid.right) {
            links.sort_unstable();
            links.dedup();
        }
        (grid, routes)
    }

    fn add(&mut self, column: usize) -> usize {
        let cell = self.left.len();
        self.columns[column].push(cell);
        self.left.push(Vec::new());
        self.right.push(Vec::new());
        cell
    }

    fn link(&mut self, left: usize, right: usize) {
        self.right[left].push(right);
        self.left[right].push(left);
    }
}

/// A line through the left middle of each stop: level across a column, curved between two.
fn path(stops: Vec<(i32, i32)>) -> String {
    let mut path = String::new();
    for (index, pair) in stops.windows(2).enumerate() {
        let ((start, from), (end, to)) = ((pair[0].0 + STEP_WIDTH, pair[0].1), pair[1]);
        let bend = (start + end) / 2;
        let _ = if index == 0 { write!(path, "M{start} {from}") } else { write!(path, "H{start}") };
        let _ = write!(path, "C{bend} {from} {bend} {to} {end} {to}");
    }
    path
}

#[cfg(test)]
mod tests;
