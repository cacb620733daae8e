use std::{os::unix::fs::MetadataExt, thread};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::*;

fn key(number: usize) -> Key {
    Key(blake3::hash(&number.to_le_bytes()).into())
}

fn writer(folder: &TempDir, capacity: u64) -> Writer {
    Writer::new(folder.path().join("v1"), capacity, Gauge::default())
}

fn fill(writer: &mut Writer, numbers: impl Iterator<Item = usize>) {
    for number in numbers {
        writer.put(key(number), &[1; 3000]).unwrap();
    }
}

fn holds(writer: &Writer, number: usize) -> bool {
    entry_path(&writer.root, key(number)).exists()
}

/// As `du` counts it, on a file system with blocks of 4 KiB.
fn space_used(folder: &TempDir) -> u64 {
    let items = WalkDir::new(folder).into_iter();
    let sizes = items.map(|item| item.unwrap().metadata().unwrap().size());
    sizes.map(|size| size.next_multiple_of(BLOCK)).sum()
}

#[test]
fn two_writers_keep_one_bound_at_every_moment() {
    const CAPACITY: u64 = 300_000;
    let folder = &TempDir::new().unwrap();
    thread::scope(|scope| {
        for seed in 0..2 {
            scope.spawn(move || {
                let mut writer = writer(folder, CAPACITY);
                let mut random = fastrand::Rng::with_seed(seed);
                for _ in 0..200 {
                    let stored = vec![0; 1 << random.usize(4..20)];
                    writer.put(key(random.usize(..300)), &stored).unwrap();
                    let _still = writer.lock().unwrap();
                    assert!(space_used(folder) <= CAPACITY);
                }
            });
        }
    });
}

#[test]
fn the_empty_folders_that_kills_leave_do_not_pass_the_bound() {
    const CAPACITY: u64 = 200_000;
    let folder = TempDir::new().unwrap();
    let mut writer = writer(&folder, CAPACITY);
    for shard in 0..=u8::MAX {
        fs::create_dir_all(shard_path(&writer.root, shard)).unwrap();
    }
    fill(&mut writer, 0..30);
    assert!(space_used(&folder) <= CAPACITY);
}

#[test]
fn a_small_cache_keeps_exactly_the_newest_and_stays_nearly_full() {
    let folder = TempDir::new().unwrap();
    let mut writer = writer(&folder, 1 << 20);
    fill(&mut writer, 0..500);
    let kept: Vec<_> = (0..500).filter(|&number| holds(&writer, number)).collect();
    assert_eq!(kept, Vec::from_iter(500 - kept.len()..500));
    assert!(space_used(&folder) > 900_000);
}

#[test]
fn a_cache_larger_than_a_sample_keeps_the_newest() {
    let folder = TempDir::new().unwrap();
    let entries = 2 * SAMPLE_FILES;
    let mut writer = writer(&folder, (entries + SHARDS) as u64 * space_for(3000));
    fill(&mut writer, 0..entries * 3 / 2);
    assert!((0..entries / 3).all(|number| !holds(&writer, number)));
    assert!((entries * 2 / 3..entries * 3 / 2).all(|number| holds(&writer, number)));
}

#[test]
fn a_lost_ledger_and_a_lower_bound_are_caught_up_with() {
    let folder = TempDir::new().unwrap();
    let mut large = writer(&folder, 1 << 20);
    fill(&mut large, 0..200);
    fs::write(large.root.join("ledger"), [0; 3000]).unwrap();
    fill(&mut large, 200..210);
    assert!(space_used(&folder) <= 1 << 20);

    let mut small = writer(&folder, 100_000);
    while small.audit_some().unwrap() {}
    assert!(space_used(&folder) <= 100_000);
    assert!(holds(&small, 209));
}

#[test]
fn a_count_that_is_too_high_evicts_nothing() {
    let folder = TempDir::new().unwrap();
    let mut writer = writer(&folder, 1 << 20);
    fill(&mut writer, 0..10);
    let mut ledger = writer.lock().unwrap();
    ledger.shards.fill(1 << 20);
    ledger.save().unwrap();
    drop(ledger);
    fill(&mut writer, 10..11);
    assert!((0..11).all(|number| holds(&writer, number)));
}

#[test]
fn the_folder_may_be_deleted_while_in_use() {
    let folder = TempDir::new().unwrap();
    let mut writer = writer(&folder, 1 << 20);
    fill(&mut writer, 0..10);
    fs::remove_dir_all(&writer.root).unwrap();
    assert!(!writer.remove(key(0)).unwrap());
    fill(&mut writer, 10..11);
    assert!(writer.remove(key(10)).unwrap());
}

#[test]
fn a_full_disk_makes_old_entries_give_way() {
    let folder = TempDir::new().unwrap();
    let mut writer = writer(&folder, 1 << 20);
    fill(&mut writer, 0..10);
    // The next write goes to a device that is always full.
    std::os::unix::fs::symlink("/dev/full", writer.root.join("incoming")).unwrap();
    fill(&mut writer, 10..11);
    assert!(!holds(&writer, 0) && holds(&writer, 9) && holds(&writer, 10));
}
