//! State that can be changed only in ways that also say when it must be stored.

use std::ops::Deref;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unsaved {
    #[default]
    Nothing,
    /// Live metrics, which can wait for a batch.
    Soon,
    /// It must be stored before anybody hears of it.
    Now,
}

#[derive(Debug, Default)]
pub(crate) struct Kept<T> {
    value: T,
    unsaved: Unsaved,
}

impl<T> Kept<T> {
    pub fn new(value: T) -> Self {
        Kept { value, unsaved: Unsaved::Nothing }
    }

    /// For a change that must outlive a crash.
    pub fn edit(&mut self) -> &mut T {
        self.unsaved = Unsaved::Now;
        &mut self.value
    }

    /// For a change whose last second a crash may take.
    pub fn edit_live(&mut self) -> &mut T {
        self.unsaved = self.unsaved.max(Unsaved::Soon);
        &mut self.value
    }

    /// The caller answers for storing it.
    pub fn take_unsaved(&mut self) -> Unsaved {
        std::mem::take(&mut self.unsaved)
    }
}

impl<T> Deref for Kept<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
