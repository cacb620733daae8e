/// Destroys a job's API objects in reverse order of creation, whether the job succeeds or fails.
#[derive(Default)]
pub(crate) struct Cleanup<'a>(Vec<Box<dyn FnOnce() + 'a>>);

impl<'a> Cleanup<'a> {
    /// Returns `object`, and calls `destroy` on it later.
    pub(crate) fn own<T: Copy + 'a>(&mut self, object: T, destroy: impl FnOnce(T) + 'a) -> T {
        self.0.push(Box::new(move || destroy(object)));
        object
    }
}

impl Drop for Cleanup<'_> {
    fn drop(&mut self) {
        self.0.drain(..).rev().for_each(|destroy| destroy());
    }
}
