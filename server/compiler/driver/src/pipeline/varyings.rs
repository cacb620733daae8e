//! Checks that a stage's outputs meet the next one's inputs.

use std::collections::BTreeMap;

use spvc_codegen::Api;
use spvc_spirv::reflection::{Shape, Varying};

use super::{Entry, Mismatches, with_type};

/// No device has a tenth as many, so an array is not followed further.
const MOST_LOCATIONS: u32 = 512;

/// A location, and one of its four components.
type Slot = (u32, u32);
/// Picks the type in the source or the one in the module.
type Level = fn(&Varying) -> Option<&Shape>;

/// Says whether an output has more lanes than its input, which is a mismatch unless `may_drop_lanes`.
pub(super) fn check(
    from: Entry,
    to: Entry,
    api: Api,
    may_drop_lanes: bool,
    mismatches: &mut Mismatches,
) -> bool {
    let levels: [(Level, &str); 2] = [
        (|it| it.declared.as_ref(), ""),
        (
            |it| it.loaded.as_ref(),
            " once what the target lacks is emulated",
        ),
    ];
    let outputs = || from.point.outputs.iter().flat_map(Varying::leaves);
    let written = levels.map(|(level, _)| {
        let slots = outputs().flat_map(|output| slots(output, level).map(move |it| (it, output)));
        slots.collect::<BTreeMap<_, _>>()
    });
    let mut drops_lanes = false;
    // OpenGL asks nothing for an input that is not used.
    let inputs = to
        .point
        .inputs
        .iter()
        .filter(|it| api == Api::Vulkan || !it.unused);
    for input in inputs.flat_map(Varying::leaves) {
        let mut fault_at = |slot: Slot, level: Level, written: &BTreeMap<Slot, &Varying>| {
            let mut beside = written.range((slot.0, 0)..=slot);
            let Some(output) = written.get(&slot).or_else(|| Some(beside.next_back()?.1)) else {
                return Some("has no output there".to_owned());
            };
            let (given, taken) = (level(output)?, level(input)?);
            let is_alike = given.scalar == taken.scalar && output.component == input.component;
            let has = format!("has {} there", with_type(&output.name, &output.type_name));
            match written.contains_key(&slot) && is_alike {
                true if given.lanes == taken.lanes => None,
                true if may_drop_lanes => {
                    drops_lanes = true;
                    None
                }
                true if api == Api::Vulkan => Some(
                    has + ", and an output may have more lanes only with maintenance4 or Vulkan 1.3",
                ),
                _ => Some(has),
            }
        };
        let fault = levels
            .iter()
            .zip(&written)
            .find_map(|((level, when), written)| {
                slots(input, *level)
                    .find_map(|slot| Some((slot.0, fault_at(slot, *level, written)? + when)))
            });
        if let Some((location, fault)) = fault {
            let (stage, read) = (
                to.point.stage.name(),
                with_type(&input.name, &input.type_name),
            );
            let message = format!(
                "the {stage} stage reads {read} at location {location}, but {} {fault}",
                from.describe()
            );
            mismatches.add(to, &input.name, message);
        }
    }
    drops_lanes
}

fn slots(varying: &Varying, level: Level) -> impl Iterator<Item = Slot> + use<> {
    let first = varying.location.filter(|it| *it < MOST_LOCATIONS);
    let (components, count) =
        level(varying).map_or((0, 0), |it| (it.components().min(8), it.count));
    let (start, stride) = (varying.component.min(3), components.div_ceil(4));
    let vectors = first
        .into_iter()
        .flat_map(move |first| (0..count).map(move |it| first + it * stride));
    let vectors = vectors
        .take_while(|it| *it < MOST_LOCATIONS)
        .take(MOST_LOCATIONS as usize);
    vectors.flat_map(move |location| {
        (start..start + components).map(move |it| (location + it / 4, it % 4))
    })
}
