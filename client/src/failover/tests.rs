use std::cell::RefCell;

use super::*;

/// The tests stand in for the network.
fn servers(count: u16) -> Config {
    Config {
        servers: (1..=count)
            .map(|port| format!("127.0.0.1:{port}"))
            .collect(),
        ..Config::default()
    }
}

fn problem(status: u32, retry_after_seconds: Option<u32>) -> Result<(), Failure> {
    Err(Failure::from(Problem {
        status,
        retry_after_seconds,
        ..Default::default()
    }))
}

fn down() -> Result<(), Failure> {
    Err(Failure::unreachable("refused".into()))
}

/// Makes a call whose tries end as `script` says, its last entry repeating. Gives each try's
/// server and time.
async fn run(
    config: &Config,
    script: &[Result<(), Failure>],
) -> (Result<()>, Vec<String>, Vec<Duration>) {
    let deployment = Deployment::new(config).unwrap();
    let (start, tries) = (Instant::now(), RefCell::new(Vec::new()));
    let attempt = |replica: Arc<Replica>, _| {
        let mut tries = tries.borrow_mut();
        let outcome = script[tries.len().min(script.len() - 1)].clone();
        tries.push((
            replica.name.replace("http://127.0.0.1:", ""),
            start.elapsed(),
        ));
        async { outcome }
    };
    let result = call(config, &deployment, Route::InOrder, attempt).await;
    let (names, times) = tries.into_inner().into_iter().unzip();
    (result, names, times)
}

#[tokio::test(start_paused = true)]
async fn failover_does_not_wait() {
    let (result, names, times) = run(&servers(3), &[down(), problem(412, None), Ok(())]).await;
    assert!(result.is_ok());
    assert_eq!(names, ["1", "2", "3"]);
    assert_eq!(times[2], Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn retries_are_bounded_and_back_off_with_jitter() {
    let (result, _, times) = run(&servers(1), &[down()]).await;
    assert!(matches!(result, Err(Error::Unreachable(_))));
    assert_eq!(times.len(), 7);
    for (retry, pair) in times.windows(2).enumerate() {
        let wait = (pair[1] - pair[0]).as_millis();
        assert!(
            (25 << retry..=(50 << retry) + 1).contains(&wait),
            "{times:?}"
        );
    }
    assert_ne!(run(&servers(1), &[down()]).await.2, times);
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_honoured_unless_it_passes_the_deadline() {
    let (result, _, times) = run(&servers(1), &[problem(429, Some(7)), Ok(())]).await;
    assert!(result.is_ok());
    assert_eq!(times[1].as_secs(), 7);

    let (result, names, _) = run(&servers(1), &[problem(503, Some(u32::MAX))]).await;
    assert_eq!(result.unwrap_err().problem().unwrap().status, 503);
    assert_eq!(names.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_fallback_is_for_outages_and_never_for_refusals() {
    let mut config = servers(2);
    config.fall_back_to_local = true;
    let (result, names, _) = run(&config, &[down(), down(), Ok(())]).await;
    assert!(result.is_ok());
    assert_eq!(names, ["1", "2", "the local daemon"]);

    for (status, tries) in [(400, 1), (401, 1), (422, 1), (500, 1), (412, 14), (429, 14)] {
        let (result, names, _) = run(&config, &[problem(status, None)]).await;
        assert_eq!(result.unwrap_err().problem().unwrap().status, status);
        assert_eq!(names.len(), tries, "{status}");
        assert!(names.iter().all(|name| name != "the local daemon"));
    }
}

#[tokio::test(start_paused = true)]
async fn the_deadline_ends_the_wait() {
    let config = servers(1);
    let deployment = Deployment::new(&config).unwrap();
    let start = Instant::now();
    let never = |_, _| std::future::pending::<Result<(), Failure>>();
    let error = call(&config, &deployment, Route::InOrder, never).await;
    assert!(error.unwrap_err().to_string().contains("timed out"));
    assert_eq!(start.elapsed(), config.timeout);
}

#[tokio::test(start_paused = true)]
async fn an_overloaded_server_is_tried_until_the_timeout_unless_retries_are_off() {
    let overloaded = [Err(Failure::from(Problem {
        status: 503,
        r#type: "urn:spvc:problem:overloaded".into(),
        retry_after_seconds: Some(1),
        ..Default::default()
    }))];
    let mut config = servers(1);
    let (result, _, times) = run(&config, &overloaded).await;
    assert_eq!(result.unwrap_err().problem().unwrap().status, 503);
    assert!(
        (114..120).contains(&times.last().unwrap().as_secs()),
        "{times:?}"
    );

    config.retries = 0;
    assert_eq!(run(&config, &overloaded).await.1.len(), 1);
}
