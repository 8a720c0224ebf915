//! Every declaration is whole, and the manual agrees with it.

use nestcv::learners::FAMILIES;
use nestcv::prelude::*;
use nestcv::prep::STEPS;
use nestcv::spec::Settings;
use nestcv::{Raw, Result, model_file};
use nestcv_core::catalog::{Needs, Shape};

use crate::common::*;

fn nonsense(param: &str) -> [Settings; 1] {
    [Settings::from_iter([(param.into(), "nonsense".into())])]
}

#[test]
fn every_declared_parameter_is_read() {
    for family in FAMILIES {
        for param in family.params {
            let error = family.candidates(&nonsense(param.name)).unwrap_err();
            assert!(error.problem().contains(&format!("{} cannot be", param.name)), "{error}");
        }
    }
    for step in STEPS {
        for param in step.params {
            let error = step.candidates(&nonsense(param.name)).unwrap_err();
            assert!(error.problem().contains(&format!("{} cannot be", param.name)), "{error}");
        }
    }
}

#[test]
fn a_declaration_agrees_with_its_learner() -> Result<()> {
    for family in FAMILIES {
        let learner = &family.candidates(&[Settings::default()])?[0];
        for task in [Task::Classification, Task::Regression] {
            assert_eq!(learner.validate(task).is_ok(), family.tasks.contains(&task), "{learner:?}");
        }
        assert_eq!(family.needs == Needs::Nothing, learner.accepts() == Raw::ALL, "{learner:?}");
        assert_eq!(FAMILIES.iter().filter(|other| other.name == family.name).count(), 1);
    }
    Ok(())
}

#[test]
fn every_family_fits_an_untidy_table_from_its_default_grid_and_loads_again() -> Result<()> {
    for data in [two_classes(60, 4, 1.0, 1), linear(60, 4, 1)].map(|data| untidy(&data)) {
        for family in FAMILIES.iter().filter(|family| family.tasks.contains(&data.task())) {
            let space = SpaceSpec::new().model(family.name).space(&data)?;
            let cost = family.cost_of(&Shape::of(&data), &[Settings::default()])?;
            assert!(
                cost.seconds > 0.0 && cost.seconds < 0.1 && cost.bytes > 0.0,
                "{}",
                family.name
            );
            let model = space.fit(space.len() / 2, &data, &Context::new())?;
            assert_eq!(model.model().save()?.kind(), family.saved_as);
            let loaded = model_file::from_json(model_file::to_json(&model)?.as_bytes())?;
            assert_eq!(loaded.predict(data.x())?, model.predict(data.x())?, "{}", family.name);
        }
    }
    Ok(())
}

#[test]
fn the_manual_lists_every_family_and_step_with_its_parameters() {
    let manual = include_str!("../../../../docs/command-line.md");
    for family in FAMILIES {
        let row = manual.lines().find(|line| line.starts_with(&format!("| `{}` |", family.name)));
        let row = row.unwrap_or_else(|| panic!("the manual has no row for {}", family.name));
        for param in family.params {
            assert!(row.contains(&format!("`{}`", param.name)), "{} {}", family.name, param.name);
        }
    }
    for step in STEPS.iter().filter(|step| step.is_optional) {
        assert!(manual.contains(&format!("`--step '{} {}=", step.name, step.params[0].name)));
    }
}
