//! Learners and steps with their types erased, so that one list can hold any mix.

use std::fmt;
use std::sync::Arc;

use ndarray::ArrayView2;

use crate::{
    Context, Dataset, Description, Emit, EmitMapping, Error, Learner, Mapping, Model, Output, Raw,
    Result, Task, Transform,
};

/// A learner of any type. Those that were made by one call of [`grid`](Self::grid) still share
/// work in a sweep.
#[derive(Clone)]
pub struct AnyLearner {
    grid: Arc<dyn LearnerGrid>,
    index: usize,
}

/// A step of any type. Those that were made by one call of [`grid`](Self::grid) still share work
/// in a sweep.
#[derive(Clone)]
pub struct AnyStep {
    grid: Arc<dyn StepGrid>,
    index: usize,
}

impl AnyLearner {
    /// One for each of `learners`, in order.
    pub fn grid<L: Learner>(learners: Vec<L>) -> Vec<Self> {
        let count = learners.len();
        let grid: Arc<dyn LearnerGrid> = Arc::new(learners);
        (0..count).map(|index| Self { grid: grid.clone(), index }).collect()
    }

    /// A number that is the same for the members of one grid, and for no others.
    pub fn grid_id(&self) -> usize {
        Arc::as_ptr(&self.grid).addr()
    }
}

impl AnyStep {
    /// One for each of `steps`, in order.
    pub fn grid<T: Transform>(steps: Vec<T>) -> Vec<Self> {
        let count = steps.len();
        let grid: Arc<dyn StepGrid> = Arc::new(steps);
        (0..count).map(|index| Self { grid: grid.clone(), index }).collect()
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
        let mut start = 0;
        for members in all.chunk_by(|a, b| a.grid_id() == b.grid_id()) {
            let indices: Vec<usize> = members.iter().map(|member| member.index).collect();
            members[0].grid.sweep(&indices, train, x, cx, &|position, outcome| {
                if position < members.len() {
                    emit(start + position, outcome);
                } else {
                    emit(start, Err(Error::index_past_grid(position, members.len())));
                }
            })?;
            start += members.len();
        }
        Ok(())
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

    fn accepts(&self) -> Raw {
        self.grid.accepts(self.index)
    }
}

impl Transform for AnyStep {
    fn fit(&self, train: &Dataset, cx: &Context) -> Result<Box<dyn Mapping>> {
        self.grid.fit(self.index, train, cx)
    }

    fn sweep(all: &[Self], train: &Dataset, cx: &Context, emit: &mut EmitMapping) -> Result<()> {
        let mut start = 0;
        for members in all.chunk_by(|a, b| a.grid_id() == b.grid_id()) {
            let indices: Vec<usize> = members.iter().map(|member| member.index).collect();
            members[0].grid.sweep(&indices, train, cx, &mut |position, mapping| {
                if position < members.len() {
                    emit(start + position, mapping);
                } else {
                    emit(start, Err(Error::index_past_grid(position, members.len())));
                }
            })?;
            start += members.len();
        }
        Ok(())
    }

    fn describe(&self) -> Description {
        self.grid.describe(self.index)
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

/// [`Learner`] for a list of learners of one type, in a form that can be a trait object.
trait LearnerGrid: Send + Sync {
    fn describe(&self, index: usize) -> Description;
    fn validate(&self, index: usize, task: Task) -> Result<()>;
    fn output(&self, index: usize) -> Output;
    fn gives_votes(&self, index: usize) -> bool;
    fn accepts(&self, index: usize) -> Raw;
    fn fit(&self, index: usize, train: &Dataset, cx: &Context) -> Result<Box<dyn Model>>;
    fn sweep(
        &self,
        indices: &[usize],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()>;
}

impl<L: Learner> LearnerGrid for Vec<L> {
    fn describe(&self, index: usize) -> Description {
        self[index].describe()
    }

    fn validate(&self, index: usize, task: Task) -> Result<()> {
        self[index].validate(task)
    }

    fn output(&self, index: usize) -> Output {
        self[index].output()
    }

    fn gives_votes(&self, index: usize) -> bool {
        self[index].gives_votes()
    }

    fn accepts(&self, index: usize) -> Raw {
        self[index].accepts()
    }

    fn fit(&self, index: usize, train: &Dataset, cx: &Context) -> Result<Box<dyn Model>> {
        Ok(Box::new(self[index].fit(train, cx)?))
    }

    fn sweep(
        &self,
        indices: &[usize],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        L::sweep(&picked(self, indices), train, x, cx, emit)
    }
}

/// The same for [`Transform`].
trait StepGrid: Send + Sync {
    fn describe(&self, index: usize) -> Description;
    fn validate(&self, index: usize, task: Task) -> Result<()>;
    fn accepts(&self, index: usize) -> Raw;
    fn removes(&self, index: usize) -> Raw;
    fn fit(&self, index: usize, train: &Dataset, cx: &Context) -> Result<Box<dyn Mapping>>;
    fn sweep(
        &self,
        indices: &[usize],
        train: &Dataset,
        cx: &Context,
        emit: &mut EmitMapping,
    ) -> Result<()>;
}

impl<T: Transform> StepGrid for Vec<T> {
    fn describe(&self, index: usize) -> Description {
        self[index].describe()
    }

    fn validate(&self, index: usize, task: Task) -> Result<()> {
        self[index].validate(task)
    }

    fn accepts(&self, index: usize) -> Raw {
        self[index].accepts()
    }

    fn removes(&self, index: usize) -> Raw {
        self[index].removes()
    }

    fn fit(&self, index: usize, train: &Dataset, cx: &Context) -> Result<Box<dyn Mapping>> {
        self[index].fit(train, cx)
    }

    fn sweep(
        &self,
        indices: &[usize],
        train: &Dataset,
        cx: &Context,
        emit: &mut EmitMapping,
    ) -> Result<()> {
        T::sweep(&picked(self, indices), train, cx, emit)
    }
}

fn picked<T: Clone>(all: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| all[index].clone()).collect()
}
