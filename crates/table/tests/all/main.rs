//! Tables as people save them, read through the public API.

mod bands;
mod cells;
mod cohort;
mod common;
mod events;
mod formats;
mod guards;
mod joins;
mod layout;
mod limits;
mod missing_codes;
mod new_rows;
mod properties;
mod roles;
mod subgroups;
mod times;
