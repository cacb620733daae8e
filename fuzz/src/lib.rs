//! What the fuzzers check, and how they edit their inputs. `fuzz/run` drives them with libFuzzer.

mod checks;
pub mod message;
pub mod module;
mod seeds;
pub mod text;
mod words;

use fastrand::Rng;

/// Makes an input into one like it, or leaves that to libFuzzer's edits of bytes.
pub type Mutator = fn(&[u8], &mut Rng) -> Option<Vec<u8>>;

/// Runs a mutator on libFuzzer's buffer, and gives the new size.
pub fn mutate_in_place(
    mutate: Mutator,
    buffer: &mut [u8],
    size: usize,
    most: usize,
    seed: u32,
) -> Option<usize> {
    let edited = mutate(&buffer[..size], &mut Rng::with_seed(seed.into()))?;
    let room = buffer[..most].get_mut(..edited.len())?;
    room.copy_from_slice(&edited);
    Some(edited.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A short walk with no guidance, which shows that the edits get as far as the validator.
    fn walk(mutate: Mutator, check: fn(&[u8]) -> bool) {
        let walk = move || {
            let (mut random, mut input, mut compiled) = (Rng::with_seed(1), Vec::new(), 0);
            for _ in 0..2000 {
                if let Some(edited) = mutate(&input, &mut random).filter(|edited| check(edited)) {
                    input = edited;
                    compiled += 1;
                }
            }
            assert!(compiled > 50, "only {compiled} inputs passed the checker");
        };
        let thread = std::thread::Builder::new().stack_size(spvc_ir::limits::STACK_BYTES);
        thread.spawn(walk).unwrap().join().unwrap();
    }

    #[test]
    fn edited_text_is_refused_or_compiles() {
        walk(text::mutate, text::check);
    }

    #[test]
    fn edited_modules_are_refused_or_retargeted() {
        walk(module::mutate, module::check);
    }

    #[test]
    fn edited_messages_are_refused_or_compile() {
        walk(message::mutate, message::check);
    }
}
