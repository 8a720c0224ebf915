//! Learners and steps with their types erased, so that one list can hold any mix.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, OnceLock};

use ndarray::ArrayView2;

use super::grid::{LearnerGrid, NewRows, StepGrid};
use crate::{
    Context, Dataset, Description, Emit, EmitMapping, Error, Features, Learner, Mapping, Model,
    Output, Param, Raw, Result, Task, Transform,
};

/// A learner of any type. Those that were made by one call of [`grid`](Self::grid) still share
/// work in a sweep.
#[derive(Clone)]
pub struct AnyLearner {
    grid: Arc<dyn LearnerGrid>,
    index: usize,
    undescribed_id: Option<u64>,
}

/// A step of any type. Those that were made by one call of [`grid`](Self::grid) still share work
/// in a sweep.
#[derive(Clone)]
pub struct AnyStep {
    grid: Arc<dyn StepGrid>,
    index: usize,
    undescribed_id: Option<u64>,
}

impl AnyLearner {
    /// One for each of `learners`, in order.
    pub fn grid<L: Learner>(learners: Vec<L>) -> Vec<Self> {
        let ids = undescribed_ids(&learners, L::describe);
        let grid: Arc<dyn LearnerGrid> = Arc::new(learners);
        let member = |(index, undescribed_id)| Self { grid: grid.clone(), index, undescribed_id };
        ids.into_iter().enumerate().map(member).collect()
    }

    /// The learner as its own type, if that is `L`.
    pub fn downcast_ref<L: Learner>(&self) -> Option<&L> {
        let any = self.grid.get(self.index);
        match any.downcast_ref::<Self>() {
            Some(erased_twice) => erased_twice.downcast_ref(),
            None => any.downcast_ref(),
        }
    }

    /// If it has fields but no description of them, a random number that only its clones share.
    pub fn undescribed_id(&self) -> Option<u64> {
        self.undescribed_id
    }

    /// A number that is the same for the members of one grid, and for no others.
    pub fn grid_id(&self) -> usize {
        Arc::as_ptr(&self.grid).addr()
    }

    fn sweep_grids(
        all: &[Self],
        train: &Dataset,
        x: NewRows,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        for_each_grid(all, Self::grid_id, Self::describe, |members, place| {
            let indices: Vec<usize> = members.iter().map(|member| member.index).collect();
            members[0].grid.sweep(&indices, train, x, cx, &|position, outcome| {
                if let Some(position) = place(position) {
                    emit(position, outcome);
                }
            })
        })
    }
}

impl AnyStep {
    /// One for each of `steps`, in order.
    pub fn grid<T: Transform>(steps: Vec<T>) -> Vec<Self> {
        let ids = undescribed_ids(&steps, T::describe);
        let grid: Arc<dyn StepGrid> = Arc::new(steps);
        let member = |(index, undescribed_id)| Self { grid: grid.clone(), index, undescribed_id };
        ids.into_iter().enumerate().map(member).collect()
    }

    /// If it has fields but no description of them, a random number that only its clones share.
    pub fn undescribed_id(&self) -> Option<u64> {
        self.undescribed_id
    }

    /// A number that is the same for the members of one grid, and for no others.
    pub fn grid_id(&self) -> usize {
        Arc::as_ptr(&self.grid).addr()
    }

    /// Its position in its grid.
    pub fn index(&self) -> usize {
        self.index
    }
}

fn undescribed_ids<T>(all: &[T], describe: fn(&T) -> Description) -> Vec<Option<u64>> {
    let (default, random) = (Description::of_type::<T>(), RandomState::new());
    // The default description shows neither fields nor generic arguments, such as `Power<2>`'s.
    let has_settings = size_of::<T>() > 0 || std::any::type_name::<T>().contains('<');
    let mut ids = Vec::new();
    for (index, one) in all.iter().enumerate() {
        let is_undescribed = has_settings && describe(one) == default;
        ids.push(is_undescribed.then(|| random.hash_one(index)));
    }
    ids
}

/// Turns a position among the members of one grid into a position in the whole list.
type Place<'a> = dyn Fn(usize) -> Option<usize> + Sync + 'a;

/// Calls `sweep` on each run of members of one grid. Placing a position past the run is an error.
fn for_each_grid<T>(
    all: &[T],
    grid_id: fn(&T) -> usize,
    describe: fn(&T) -> Description,
    mut sweep: impl FnMut(&[T], &Place) -> Result<()>,
) -> Result<()> {
    let mut start = 0;
    for members in all.chunk_by(|a, b| grid_id(a) == grid_id(b)) {
        let (count, stray) = (members.len(), OnceLock::new());
        let ended = sweep(members, &|position| {
            if position >= count {
                stray.get_or_init(|| Error::index_past_grid(position, count));
                return None;
            }
            Some(start + position)
        });
        if let Some(error) = stray.into_inner() {
            return Err(error.within(describe(&members[0]).name));
        }
        ended?;
        start += count;
    }
    Ok(())
}

impl Learner for AnyLearner {
    type Model = Box<dyn Model>;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<Box<dyn Model>> {
        self.grid.fit(self.index, train, cx)
    }

    fn sweep(
        all: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        Self::sweep_grids(all, train, NewRows::Cells(x.view()), cx, emit)
    }

    fn sweep_features(
        all: &[Self],
        train: &Dataset,
        x: &Features,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        Self::sweep_grids(all, train, NewRows::Table(x), cx, emit)
    }

    fn describe(&self) -> Description {
        self.grid.describe(self.index)
    }

    fn validate(&self, task: Task) -> Result<()> {
        self.grid.validate(self.index, task)
    }

    fn output(&self) -> Output {
        self.grid.output(self.index)
    }

    fn gives_votes(&self) -> bool {
        self.grid.gives_votes(self.index)
    }

    fn gives_log_hazards(&self) -> bool {
        self.grid.gives_log_hazards(self.index)
    }

    fn accepts(&self) -> Raw {
        self.grid.accepts(self.index)
    }
}

impl Transform for AnyStep {
    fn fit(&self, train: &Dataset, cx: &Context) -> Result<Box<dyn Mapping>> {
        self.grid.fit(self.index, train, cx)
    }

    fn sweep(all: &[Self], train: &Dataset, cx: &Context, emit: &mut EmitMapping) -> Result<()> {
        for_each_grid(all, Self::grid_id, Self::describe, |members, place| {
            let indices: Vec<usize> = members.iter().map(|member| member.index).collect();
            members[0].grid.sweep(&indices, train, cx, &mut |position, mapping| {
                if let Some(position) = place(position) {
                    emit(position, mapping);
                }
            })
        })
    }

    fn describe(&self) -> Description {
        let description = self.grid.describe(self.index);
        if self.undescribed_id.is_some() && self.grid.len() > 1 {
            return description.with(Param::new("setting", format!("#{}", self.index)));
        }
        description
    }

    fn validate(&self, task: Task) -> Result<()> {
        self.grid.validate(self.index, task)
    }

    fn accepts(&self) -> Raw {
        self.grid.accepts(self.index)
    }

    fn removes(&self) -> Raw {
        self.grid.removes(self.index)
    }
}

impl fmt::Debug for AnyLearner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AnyLearner({})", self.describe())
    }
}

impl fmt::Debug for AnyStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AnyStep({})", self.describe())
    }
}
