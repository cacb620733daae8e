use std::{
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt, chown},
    path::{Path, PathBuf},
    time::Duration,
};

use futures_util::future::join_all;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::harness::*;

async fn server_on(folder: impl AsRef<Path>, arguments: &[&str]) -> Server {
    Server::start_with(
        arguments,
        &[("SPVC_CACHE_DIR", folder.as_ref().to_str().unwrap())],
    )
    .await
}

/// The entry's file, once it has been written.
async fn file_of(folder: &TempDir, reply: &Reply) -> PathBuf {
    let key = reply.key();
    let path = folder.path().join("v1").join(&key[..2]).join(key);
    eventually("the entry is on disk", async || path.exists().then_some(())).await;
    path
}

fn space_used(folder: &TempDir) -> u64 {
    let sizes = WalkDir::new(folder)
        .into_iter()
        .map(|it| it.unwrap().metadata().unwrap().len());
    sizes.map(|size| size.next_multiple_of(4096)).sum()
}

#[tokio::test]
async fn results_outlive_a_kill_and_a_purge_does_too() {
    let folder = TempDir::new().unwrap();
    let server = server_on(&folder, &[]).await;
    let fresh = send(server.post_json(&request(&kernel(1)))).await;
    let purged = server.compile(&kernel(2)).await;
    assert_eq!(server.purge(purged.key()).await.status, 204);
    file_of(&folder, &fresh).await;
    drop(server);

    let server = server_on(&folder, &[]).await;
    let mut hit = send(server.post_json(&request(&kernel(1))))
        .await
        .response();
    assert_eq!(
        std::mem::replace(&mut hit.cache, "miss".into()),
        "hit; disk"
    );
    assert_eq!(hit, fresh.response());
    assert_eq!(server.compile(&kernel(1)).await.cache(), "hit; memory");
    assert_eq!(server.compile(&kernel(2)).await.cache(), "miss");
}

/// Each file and folder, from this one down, in which anyone but its owner has a right.
fn open_to_others(folder: &Path) -> Vec<PathBuf> {
    let all = WalkDir::new(folder).into_iter().flatten();
    let open = all.filter(|it| it.metadata().is_ok_and(|it| it.mode() & 0o077 != 0));
    open.map(|it| it.into_path()).collect()
}

#[tokio::test]
async fn the_cache_is_its_owners_alone_even_if_it_was_once_open() {
    let parent = TempDir::new().unwrap();
    let folder = parent.path().join("spvc");
    let mut server = server_on(&folder, &[]).await;
    server.compile(&kernel(1)).await;
    server.stop().await;
    assert_eq!(open_to_others(&folder), [] as [PathBuf; 0]);

    // With other files beside the entries, the folder itself is not the cache's to close.
    for (has_other_files, left_open) in [(false, vec![]), (true, vec![folder.clone()])] {
        for item in WalkDir::new(&folder).into_iter().flatten() {
            let mode = if item.path().is_dir() { 0o755 } else { 0o644 };
            fs::set_permissions(item.path(), Permissions::from_mode(mode)).unwrap();
        }
        if has_other_files {
            tempfile::NamedTempFile::new_in(&folder)
                .unwrap()
                .keep()
                .unwrap();
        }
        let server = server_on(&folder, &[]).await;
        assert_eq!(server.compile(&kernel(1)).await.cache(), "hit; disk");
        eventually("it is closed", async || {
            (open_to_others(&folder) == left_open).then_some(())
        })
        .await;
    }
}

#[tokio::test]
async fn nothing_is_stored_in_another_users_folder() {
    let folder = TempDir::new().unwrap();
    let root = folder.path().join("v1");
    fs::create_dir(&root).unwrap();
    // Only root can give a folder away. For anyone else, the system has one that is root's.
    if chown(&root, Some(12345), None).is_err() {
        fs::remove_dir(&root).unwrap();
        std::os::unix::fs::symlink("/usr", &root).unwrap();
    }
    let mut server = server_on(&folder, &[]).await;
    server.compile(&kernel(1)).await;
    server.stop().await;
    assert!(server.read("stderr").contains("another user's"));
    assert!(!root.join("ledger").exists());
}

#[tokio::test]
async fn a_damaged_entry_is_a_miss_and_is_mended() {
    let folder = TempDir::new().unwrap();
    let server = server_on(&folder, &["--cache-memory-size=0"]).await;
    let another = fs::read(file_of(&folder, &server.compile(&kernel(0)).await).await).unwrap();
    let fresh = server.compile(&kernel(1)).await;
    let path = file_of(&folder, &fresh).await;
    let whole = fs::read(&path).unwrap();
    let mut flipped = whole.clone();
    flipped[100] ^= 1;
    for damaged in [
        &flipped,
        &whole[..whole.len() - 4],
        &[],
        &another,
        &vec![0; whole.len()],
    ] {
        fs::write(&path, damaged).unwrap();
        server
            .get(&format!("/v1/modules/{}", fresh.key()))
            .await
            .problem(404, "not-found");
        let again = server.compile(&kernel(1)).await;
        assert_eq!((again.cache(), &again.body), ("miss", &fresh.body));
        eventually("it is mended", async || {
            (fs::read(&path).unwrap() == whole).then_some(())
        })
        .await;
    }
    assert_eq!(server.compile(&kernel(1)).await.cache(), "hit; disk");
    assert_eq!(server.tier("disk").await.errors, 10);
}

#[tokio::test]
async fn eviction_spares_what_is_used_even_if_only_from_memory() {
    let folder = TempDir::new().unwrap();
    let mut server = server_on(&folder, &["--cache-disk-size=256KiB"]).await;
    for number in 1..100 {
        file_of(&folder, &server.compile(&kernel(number)).await).await;
        server.compile(&kernel(0)).await;
    }
    server.stop().await;
    assert!(space_used(&folder) <= 256 << 10);
    let server = server_on(&folder, &[]).await;
    for (number, cache) in [
        (0, "hit; disk"),
        (99, "hit; disk"),
        (90, "hit; disk"),
        (1, "miss"),
    ] {
        assert_eq!(
            server.compile(&kernel(number)).await.cache(),
            cache,
            "{number}"
        );
    }
}

#[tokio::test]
async fn two_servers_share_a_folder_and_its_bound_through_kills_at_any_moment() {
    let folder = TempDir::new().unwrap();
    let reference = Server::start(&["--cache-disk-size=0"]).await;
    let settings = ["--cache-disk-size=256KiB", "--cache-memory-size=0"];
    let work_until_killed = async |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let server = server_on(&folder, &settings).await;
        for _ in 0..random.u32(10..30) {
            let source = kernel(random.u32(..60));
            assert_eq!(
                server.compile(&source).await.body,
                reference.compile(&source).await.body
            );
        }
        assert_eq!(server.tier("disk").await.errors, 0);
        let unanswered = (60..80).map(|number| server.post("", kernel(number)).send());
        let moment = Duration::from_micros(random.u64(..10_000));
        let _ = tokio::time::timeout(moment, join_all(unanswered)).await;
        server.tier("disk").await.hits
    };
    let mut hits = 0;
    for round in 0..6 {
        let (first, second) =
            tokio::join!(work_until_killed(round), work_until_killed(round + 100));
        hits += first + second;
        assert!(space_used(&folder) <= 256 << 10);
    }
    assert!(hits > 20, "{hits}");
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_still_serves() {
    let folder = TempDir::new().unwrap();
    let mut server = server_on(&folder, &[]).await;
    server.compile(&kernel(1)).await;
    server.stop().await;
    // Permissions would not stop a test that runs as root.
    let ledger = folder.path().join("v1/ledger");
    fs::remove_file(&ledger).unwrap();
    fs::create_dir(&ledger).unwrap();
    let not_a_folder = server.path("stdout");

    for (folder, old) in [(folder.path(), "hit; disk"), (&not_a_folder, "miss")] {
        let mut server = server_on(folder, &[]).await;
        assert_eq!(server.compile(&kernel(1)).await.cache(), old);
        assert_eq!(server.compile(&kernel(2)).await.cache(), "miss");
        assert_eq!(server.compile(&kernel(2)).await.cache(), "hit; memory");
        eventually("the write fails", async || {
            (server.tier("disk").await.errors > 0).then_some(())
        })
        .await;
        server.stop().await;
        assert!(server.read("stderr").contains(folder.to_str().unwrap()));
    }
}
