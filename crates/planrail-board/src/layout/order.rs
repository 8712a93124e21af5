//! The order of each column: sweeps that sort it by where its cells' neighbours are, keeping the best result.

use super::Grid;

const SWEEPS: usize = 8;

pub(super) fn untangle(grid: &mut Grid) {
    let mut row = vec![0; grid.left.len()];
    grid.columns.iter().for_each(|column| number(column, &mut row));
    let mut best = (crossings(grid, &row), grid.columns.clone());
    for sweep in 0..SWEEPS {
        if best.0 == 0 {
            break;
        }
        if sweep % 2 == 0 {
            grid.columns.iter_mut().for_each(|column| sort(column, &grid.left, &mut row));
        } else {
            grid.columns.iter_mut().rev().for_each(|column| sort(column, &grid.right, &mut row));
        }
        let count = crossings(grid, &row);
        if count < best.0 {
            best = (count, grid.columns.clone());
        }
    }
    grid.columns = best.1;
}

/// A cell with no neighbour on that side keeps its row.
fn sort(column: &mut [usize], neighbours: &[Vec<usize>], row: &mut [usize]) {
    let linked = |cell: &usize| !neighbours[*cell].is_empty();
    let mean = |cell: usize| {
        neighbours[cell].iter().map(|other| row[*other]).sum::<usize>() as f64 / neighbours[cell].len() as f64
    };
    let mut movers: Vec<_> = column.iter().copied().filter(linked).map(|cell| (mean(cell), cell)).collect();
    movers.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (slot, (_, cell)) in column.iter_mut().filter(|cell| linked(cell)).zip(movers) {
        *slot = cell;
    }
    number(column, row);
}

fn number(column: &[usize], row: &mut [usize]) {
    for (index, cell) in column.iter().enumerate() {
        row[*cell] = index;
    }
}

/// Going down a column, a link crosses every earlier one that ends lower than it does.
fn crossings(grid: &Grid, row: &[usize]) -> usize {
    let mut count = 0;
    for pair in grid.columns.windows(2) {
        let mut ending_below = vec![0; pair[1].len()];
        for cell in &pair[0] {
            count += grid.right[*cell].iter().map(|end| ending_below[row[*end]]).sum::<usize>();
            for end in &grid.right[*cell] {
                ending_below[..row[*end]].iter_mut().for_each(|links| *links += 1);
            }
        }
    }
    count
}
