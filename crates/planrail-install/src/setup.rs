//! An install and an uninstall: every file is worked out and made ready before the first is replaced.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::disk::{self, Batch};
use crate::file::{Edited, File};
use crate::launch::{Launch, Shell};
use crate::place::Place;
use crate::receipt::Receipt;
use crate::{binary, layout};

const UNTOUCHED: &str = "nothing was changed";

struct Edit {
    file: File,
    before: Option<String>,
    after: Edited,
}

pub fn is_installed(place: &Place) -> bool {
    let has_planrail = |file: &File| disk::read(&file.path).ok().flatten().is_some_and(|text| file.has_planrail(&text));
    Receipt::path(place).exists() || any_files(place).iter().any(has_planrail)
}

pub fn install(
    place: &Place,
    launch: &Launch,
    shell: Shell,
    copy_of: Option<&Path>,
    tell: &mut dyn FnMut(String),
) -> Result<()> {
    let (batch, told) = prepare_install(place, launch, shell, copy_of).context(UNTOUCHED)?;
    if batch.is_empty() {
        tell(format!("{} already has planrail. Nothing was changed.", place.agent.title()));
    }
    batch.commit()?;
    told.into_iter().for_each(tell);
    Ok(())
}

fn prepare_install(
    place: &Place,
    launch: &Launch,
    shell: Shell,
    copy_of: Option<&Path>,
) -> Result<(Batch, Vec<String>)> {
    let earlier = Receipt::read(place)?;
    let mut files = BTreeMap::new();
    let edits = edit_each(layout::files(place, launch, shell), |file, text| {
        let (edited, displaced) =
            file.with(text, earlier.as_ref().and_then(|earlier| earlier.files.get(&file.name())))?;
        files.insert(file.name(), displaced);
        Ok(edited)
    })?;
    let mut created_folders = earlier.as_ref().map(|earlier| earlier.created_folders.clone()).unwrap_or_default();
    created_folders.extend(edits.iter().flat_map(|edit| disk::missing_folders(&edit.file.path)));

    let mut batch = Batch::default();
    let mut told = stage(&edits, &mut batch)?;
    if let Some(source) = copy_of {
        batch.copy(source, Path::new(&launch.binary))?;
        told.push(format!("{} runs a copy, {}, since this binary will not stay.", place.agent.title(), launch.binary));
    }
    // Staged last, so written first: an install that is cut short can still be finished or undone.
    if !batch.is_empty() || earlier.is_none() {
        let receipt = Receipt { launch: launch.clone(), changed_at: planrail_store::now(), files, created_folders };
        batch.write(&Receipt::path(place), &serde_json::to_vec_pretty(&receipt)?)?;
    }
    still_as_read(&edits)?;
    Ok((batch, told))
}

pub fn uninstall(place: &Place, tell: &mut dyn FnMut(String)) -> Result<bool> {
    let receipt = Receipt::read(place).context(UNTOUCHED)?;
    let (batch, told) = prepare_uninstall(place, receipt.as_ref()).context(UNTOUCHED)?;
    let was_installed = !batch.is_empty();
    batch.commit()?;
    let created = receipt.map(|receipt| receipt.created_folders).unwrap_or_default();
    disk::remove_if_empty([place.own_folder()].iter().chain(created.iter().rev()));
    told.into_iter().for_each(tell);
    Ok(was_installed)
}

fn prepare_uninstall(place: &Place, receipt: Option<&Receipt>) -> Result<(Batch, Vec<String>)> {
    let edits = edit_each(any_files(place), |file, text| {
        file.without(text, receipt.and_then(|receipt| receipt.files.get(&file.name())))
    })?;
    let mut batch = Batch::default();
    // Staged first, so removed last.
    [Receipt::path(place), binary::copy_in(place)].iter().filter(|own| own.exists()).for_each(|own| batch.remove(own));
    let told = stage(&edits, &mut batch)?;
    still_as_read(&edits)?;
    Ok((batch, told))
}

/// Parts are known by sight, so finding and removing them needs no particular binary.
fn any_files(place: &Place) -> Vec<File> {
    layout::files(place, &Launch::default(), Shell::NATIVE)
}

fn edit_each(files: Vec<File>, mut edit: impl FnMut(&File, Option<&str>) -> Result<Edited>) -> Result<Vec<Edit>> {
    let edit = |file: File| {
        let before = disk::read(&file.path)?;
        let after = edit(&file, before.as_deref()).with_context(|| format!("correct {}", file.path.display()))?;
        Ok(Edit { file, before, after })
    };
    files.into_iter().map(edit).collect()
}

/// Returns the lines that list the changes.
fn stage(edits: &[Edit], batch: &mut Batch) -> Result<Vec<String>> {
    let mut told = Vec::new();
    for Edit { file, after, .. } in edits.iter().filter(|edit| edit.before != edit.after.text) {
        match &after.text {
            Some(text) => batch.write(&file.path, text.as_bytes())?,
            None => batch.remove(&file.path),
        }
        told.push(file.path.display().to_string());
        told.extend(after.changes.iter().map(|change| format!("  {change}")));
    }
    Ok(told)
}

/// A running agent writes its own files at any time.
fn still_as_read(edits: &[Edit]) -> Result<()> {
    for Edit { file, before, .. } in edits {
        ensure!(
            disk::read(&file.path)? == *before,
            "another program has just written {}. Try again",
            file.path.display()
        );
    }
    Ok(())
}
