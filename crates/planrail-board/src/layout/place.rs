//! The height of each cell: as near to its neighbours as the order of its column allows.

use super::{Grid, STEP_HEIGHT};

const GAP: f64 = 14.0;
const ROUNDS: usize = 6;
/// A lane pulls harder than a step, which keeps long arrows level.
const LANE_WEIGHT: f64 = 4.0;

pub(super) fn middles(grid: &Grid) -> Vec<i32> {
    let mut middle = vec![0.0; grid.left.len()];
    // Left free, columns that hang on a lane climb like stairs, and the graph grows taller than any of them.
    let packed = |column: &Vec<usize>| column.iter().map(|cell| height_of(grid, *cell) + GAP).sum();
    let room = grid.columns.iter().map(packed).fold(0.0, f64::max) + f64::from(STEP_HEIGHT) / 2.0;
    let mut settle = |column: &[usize], sides: &[&Vec<Vec<usize>>]| settle(grid, column, sides, room, &mut middle);
    grid.columns.iter().for_each(|column| settle(column, &[]));
    for _ in 0..ROUNDS {
        grid.columns.iter().rev().for_each(|column| settle(column, &[&grid.left, &grid.right]));
        grid.columns.iter().for_each(|column| settle(column, &[&grid.left, &grid.right]));
    }
    // The last word goes to one side, so that a chain ends up in a straight line.
    grid.columns.iter().for_each(|column| settle(column, &[&grid.left]));
    middle.into_iter().map(|middle| middle.round() as i32).collect()
}

fn height_of(grid: &Grid, cell: usize) -> f64 {
    if cell < grid.steps { f64::from(STEP_HEIGHT) } else { 0.0 }
}

/// Least squares under an order: cells that would overlap are pooled, and move as one block.
fn settle(grid: &Grid, column: &[usize], sides: &[&Vec<Vec<usize>>], room: f64, middle: &mut [f64]) {
    struct Block {
        cells: usize,
        weight: f64,
        shift: f64,
    }
    let mut blocks: Vec<Block> = Vec::new();
    let mut packed = Vec::with_capacity(column.len());
    let mut bottom = 0.0;
    for &cell in column {
        let (height, weight) = (height_of(grid, cell), if cell < grid.steps { 1.0 } else { LANE_WEIGHT });
        let at = bottom + height / 2.0;
        packed.push(at);
        bottom += height + GAP;
        let neighbours = || sides.iter().flat_map(|side| &side[cell]);
        let (wish, weight) = match neighbours().count() {
            0 => (middle[cell], 0.01),
            count => (neighbours().map(|other| middle[*other]).sum::<f64>() / count as f64, weight),
        };
        let mut block = Block { cells: 1, weight, shift: wish - at };
        while let Some(above) = blocks.pop_if(|above| above.shift > block.shift) {
            let weight = above.weight + block.weight;
            let shift = (above.shift * above.weight + block.shift * block.weight) / weight;
            block = Block { cells: above.cells + block.cells, weight, shift };
        }
        blocks.push(block);
    }
    let shifts = blocks.iter().flat_map(|block| std::iter::repeat_n(block.shift, block.cells));
    for ((cell, at), shift) in column.iter().zip(packed).zip(shifts) {
        middle[*cell] = at + shift.clamp(-room / 2.0, room / 2.0 - bottom);
    }
}
