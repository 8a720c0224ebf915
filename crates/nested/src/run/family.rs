//! Each family's own winner, beside that of the whole search.

use nestcv_core::{Context, Dataset, Result};
use nestcv_search::{Pipeline, Search, Tuned};
use rayon::prelude::*;

/// Gives `use_model` each family's best candidate, fitted to the rows that `tuned` was. The family
/// that won the whole search gets `None`, since its model is that of `tuned`.
pub(super) fn each_winner<T: Send>(
    search: &Search,
    tuned: &Tuned,
    train: &Dataset,
    cx: &Context,
    use_model: impl Fn(Option<Pipeline>) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    let of_family = |&(_, members): &(&str, &[usize])| {
        let own_choice = search.choose(members, &tuned.trials)?;
        if own_choice == tuned.chosen {
            return use_model(None);
        }
        use_model(Some(search.refit(own_choice, &tuned.trials, train, cx)?))
    };
    let families: Vec<_> = search.families().collect();
    families.par_iter().map(of_family).collect()
}
