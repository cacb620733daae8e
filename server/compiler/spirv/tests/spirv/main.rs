mod assembly;
mod edits;
mod malformed;
mod reading;
mod reflection;
