//! The best threshold on one numeric feature.

use std::ops::RangeInclusive;

use nestcv_numeric::vectorized;

use super::column::SortedColumn;
use super::impurity::{Impurity, NodeRow};
use super::order::Order;
use super::split::{Cut, NodeSplit, Offer};

/// Tries every threshold, with the missing cells on the right and then on the left. `order` has
/// the node's rows sorted by `column`.
pub(super) fn best_cut(
    column: &SortedColumn,
    order: &mut Order,
    impurity: &mut Impurity,
    min_leaf: usize,
    gains: &mut [f32],
) -> Offer {
    let ranks = order.ranks();
    let rows = ranks.len();
    let missing = ranks.iter().rev().take_while(|&&rank| rank == column.missing).count();
    let mut search = |order: &Order, fewest_left: usize, missing_left: Option<bool>| {
        let (ranks, allowed) = (order.ranks(), fewest_left.max(min_leaf)..=rows - min_leaf);
        let (left_rows, gain) = best_prefix(order.samples(), ranks, allowed, impurity, gains)?;
        let cut = Cut::Between(ranks[left_rows - 1], ranks[left_rows]);
        Some(NodeSplit { gain, cut, left_rows, missing_left })
    };
    let mut best = search(order, 1, (missing > 0).then_some(false));
    if missing > 0 {
        order.rotate(missing);
        if let Some(split) = search(order, missing + 1, Some(true))
            && best.as_ref().is_none_or(|best| split.gain > best.gain)
        {
            best = Some(split);
        }
    }
    best.map_or(Offer::Unusable, Offer::NodeSplit)
}

/// The first of the `allowed` numbers of `samples` to send left that gains most, and its gain.
/// Samples of equal rank stay together. `gains` is scratch space.
pub(super) fn best_prefix(
    samples: &[NodeRow],
    ranks: &[u32],
    allowed: RangeInclusive<usize>,
    impurity: &mut Impurity,
    gains: &mut [f32],
) -> Option<(usize, f32)> {
    let (fewest, most) = allowed.into_inner();
    if fewest > most {
        return None;
    }
    impurity.running_gains(&samples[..most], gains);
    let (gains, last_left, first_right) =
        (&gains[fewest - 1..most], &ranks[fewest - 1..], &ranks[fewest..]);
    let best = vectorized(
        #[inline(always)]
        || {
            // No gain is negative, so their bits sort as they do. Below those, earlier cuts win.
            let mut best = -1;
            for (i, ((gain, lower), upper)) in
                gains.iter().zip(last_left).zip(first_right).enumerate()
            {
                let key = i64::from(gain.to_bits()) << 32 | i64::from(!(i as u32));
                best = best.max(if lower == upper { -1 } else { key });
            }
            best
        },
    );
    let index = (best >= 0).then_some(!(best as u32) as usize)?;
    Some((fewest + index, gains[index]))
}
