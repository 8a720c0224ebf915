//! Sorts floats as whole numbers, which is faster.

/// The positions of the `cells` in the order of their [`sort_key`]. Equal ones keep their order.
pub fn sorted_rows(cells: &[f64]) -> Vec<u32> {
    // Single numbers sort much faster than pairs, so each row's index displaces its last bits.
    let row_bits = cells.len().next_power_of_two() as i64 - 1;
    let mut keys: Vec<_> =
        (0..).zip(cells).map(|(row, &cell)| sort_key(cell) & !row_bits | row).collect();
    keys.sort_unstable();
    let mut order: Vec<_> = keys.iter().map(|key| (key & row_bits) as u32).collect();
    // This takes one pass, unless some cells differ in those bits alone.
    order.sort_by_key(|&row| sort_key(cells[row as usize]));
    order
}

/// A whole number that sorts as the cell does. Both zeros are equal, and NaN comes last.
#[inline]
pub fn sort_key(cell: f64) -> i64 {
    if cell.is_nan() {
        return i64::MAX;
    }
    let magnitude = cell.abs().to_bits() as i64;
    if cell < 0.0 { -magnitude } else { magnitude }
}
