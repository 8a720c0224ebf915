//! From a CSV with text columns and missing cells, through a saved model, to the names of species.
//!
//! Run it from the repository's root: `cargo run -p nestcv --example penguins`.
//! A program of your own needs the feature `table`.

use nestcv::model_file;
use nestcv::prelude::*;
use nestcv::table::{Roles, Source, read_dataset, read_features};

const NEW_BIRDS: &str = "\
island,sex,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g
Torgersen,female,37.0,18.1,185,3400
Biscoe,NA,49.5,15.3,220,5500
";

fn main() -> Result<()> {
    // Each year is a group, so the score is that for a season which the model has not seen.
    let mut roles = Roles::new("species");
    roles.group = Some("year".into());
    let data = read_dataset(&Source::path("data/penguins.csv"), &roles)?.dataset;

    let spec = SpaceSpec::new().model("logistic c=0.1,1,10").model("knn k=15,5");
    let result = spec.nested_cv(&data)?.run(&data)?;
    println!("{result}");
    let saved = model_file::to_json(result.model())?;

    let model = model_file::from_json(saved.as_bytes())?;
    let new = read_features(&Source::bytes("new.csv", NEW_BIRDS), model.columns())?;
    let species: Vec<String> = model.predict_labels(new.features.view())?;
    println!("{species:?}");
    assert_eq!(species, ["Adelie", "Gentoo"]);
    Ok(())
}
