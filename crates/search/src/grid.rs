//! Grids of learners and of steps with their types erased, so that one space can hold any mix.

use std::sync::Arc;

use ndarray::ArrayView2;
use nestcv_core::{
    Context, Dataset, Description, Emit, EmitMapping, Learner, Mapping, Model, Output, Raw, Result,
    Task, Transform,
};

/// One member of a grid. Members of the same grid can share work.
pub(crate) struct Member<G: ?Sized> {
    pub(crate) grid: Arc<G>,
    pub(crate) index: usize,
}

impl<G: ?Sized> Member<G> {
    /// Equal for the members of one grid.
    pub(crate) fn grid_id(&self) -> *const () {
        Arc::as_ptr(&self.grid).cast()
    }
}

impl<G: ?Sized> Clone for Member<G> {
    fn clone(&self) -> Self {
        Self { grid: self.grid.clone(), index: self.index }
    }
}

pub(crate) trait LearnerGrid: Send + Sync {
    fn describe(&self, index: usize) -> Description;
    fn validate(&self, index: usize, task: Task) -> Result<()>;
    fn output(&self, index: usize) -> Output;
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

pub(crate) trait StepGrid: Send + Sync {
    fn describe(&self, index: usize) -> Description;
    fn validate(&self, index: usize, task: Task) -> Result<()>;
    /// The raw cells that the step may be given, if what follows it accepts `later`.
    fn accepts(&self, index: usize, later: Raw) -> Raw;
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

    fn accepts(&self, index: usize, later: Raw) -> Raw {
        let passed_on_and_refused = Raw::ALL.without(self[index].removes()).without(later);
        self[index].accepts().without(passed_on_and_refused)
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

pub(crate) fn picked<T: Clone>(all: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| all[index].clone()).collect()
}
