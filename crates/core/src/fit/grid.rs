//! Lists of learners and of steps, in forms that can be trait objects.

use std::any::Any;

use ndarray::ArrayView2;

use crate::{
    Context, Dataset, Description, Emit, EmitMapping, Features, Learner, Mapping, Model, Output,
    Raw, Result, Task, Transform,
};

/// The rows that a sweep is to predict.
#[derive(Clone, Copy)]
pub(super) enum NewRows<'a> {
    Cells(ArrayView2<'a, f64>),
    Table(&'a Features),
}

/// [`Learner`] for a list of learners of one type, in a form that can be a trait object.
pub(super) trait LearnerGrid: Send + Sync {
    fn get(&self, index: usize) -> &dyn Any;
    fn describe(&self, index: usize) -> Description;
    fn validate(&self, index: usize, task: Task) -> Result<()>;
    fn output(&self, index: usize) -> Output;
    fn gives_votes(&self, index: usize) -> bool;
    fn gives_log_hazards(&self, index: usize) -> bool;
    fn accepts(&self, index: usize) -> Raw;
    fn fit(&self, index: usize, train: &Dataset, cx: &Context) -> Result<Box<dyn Model>>;
    fn sweep(
        &self,
        indices: &[usize],
        train: &Dataset,
        x: NewRows,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()>;
}

impl<L: Learner> LearnerGrid for Vec<L> {
    fn get(&self, index: usize) -> &dyn Any {
        &self[index]
    }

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

    fn gives_log_hazards(&self, index: usize) -> bool {
        self[index].gives_log_hazards()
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
        x: NewRows,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        let grid = picked(self, indices);
        match x {
            NewRows::Cells(x) => L::sweep(&grid, train, x, cx, emit),
            NewRows::Table(x) => L::sweep_features(&grid, train, x, cx, emit),
        }
    }
}

/// The same for [`Transform`].
pub(super) trait StepGrid: Send + Sync {
    fn len(&self) -> usize;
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
    fn len(&self) -> usize {
        self.as_slice().len()
    }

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
